"""The example web service, called as a WSGI server calls it."""

import io
import json
import runpy
from pathlib import Path

import pytest

import kerascomp

APP = Path(__file__).parents[2] / "export/slim/app.py"


@pytest.fixture(scope="module")
def ask(tmp_path_factory):
    folder = tmp_path_factory.mktemp("service") / "shop"
    catalogue = {"17": "Couch, grau", "18": "Sessel", "19": "Fahrrad"}
    kerascomp.build_index("sample:de", catalogue).save(folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KERASCOMP_MODEL", str(folder))
        application = runpy.run_path(APP)["application"]

    def ask(address, body=None):
        path, _, query = address.partition("?")
        request, statuses = {"PATH_INFO": path, "QUERY_STRING": query, "REQUEST_METHOD": "GET"}, []
        if body is not None:
            data = body if isinstance(body, bytes) else json.dumps(body).encode()
            request |= {"REQUEST_METHOD": "POST", "CONTENT_LENGTH": len(data), "wsgi.input": io.BytesIO(data)}
        (answer,) = application(request, lambda status, _: statuses.append(int(status[:3])))
        return statuses[0], json.loads(answer)

    return ask


def test_an_address_and_a_body_ask_alike(ask):
    status, (hits, none) = answer = ask("/search?q=gr%C3%BCnes+sofa&q=&k=2")
    assert (status, {hit["id"] for hit in hits}, none) == (200, {"17", "18"}, [])
    assert ask("/search", {"q": ["grünes sofa", ""], "k": 2}) == answer
    assert ask("/words", {"q": "Sofa"}) == ask("/words?q=Sofa")


@pytest.mark.parametrize(
    ("address", "body", "cause"),
    [
        ("/search", None, "q must be"),
        ("/search?q=Sofa&k=many", None, "k must be"),
        ("/search?q=Sofa&k=0", None, "k must be"),
        ("/search", {"query": "Sofa"}, "not 'query'"),
        ("/search", {"q": [1]}, "string"),
        ("/texts?q=Sofa&k=2", None, "not 'k'"),
        ("/search", b"q=Sofa", "JSON object"),
        ("/search", ["Sofa"], "JSON object"),
        ("/search", {"q": "x" * 10**6}, "at most"),
    ],
)
def test_a_request_that_cannot_be_followed_is_refused(ask, address, body, cause):
    status, answer = ask(address, body)
    assert status == 400 and cause in answer["error"]
