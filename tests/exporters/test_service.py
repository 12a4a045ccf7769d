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
    catalogue = {"id": ["17", "18", "19"], "text": ["Couch, grau", "Sessel", "Fahrrad"], "shop": list("abc")}
    kerascomp.build_index("sample:de", catalogue, id="id", text="text", fields="shop").save(folder)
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


def test_hits_are_filtered_by_field_and_by_confidence(ask):
    _, (hits,) = answer = ask("/search?q=Sessel&where=shop%3Db&where=shop=c")
    assert hits[0]["fields"] == {"shop": "b"} and {hit["id"] for hit in hits} == {"18", "19"}
    assert ask("/search", {"q": "Sessel", "where": {"shop": ["b", "c"]}}) == answer
    between = (hits[0]["confidence"] + hits[1]["confidence"]) / 2
    assert [hit["id"] for hit in ask(f"/search?q=Sessel&min_confidence={between}")[1][0]] == ["18"]


@pytest.mark.parametrize(
    ("address", "body", "cause"),
    [
        ("/search", None, "q must be"),
        ("/search?q=Sofa&k=many", None, "k must be"),
        ("/search?q=Sofa&k=0", None, "k must be"),
        ("/search?q=Sofa&where=shop", None, "COLUMN=VALUE"),
        ("/search", {"q": "Sofa", "where": "shop=a"}, "where must"),
        ("/search", {"q": "Sofa", "where": {"price": 1}}, "price"),
        ("/search", {"q": "Sofa", "min_confidence": "high"}, "confidence"),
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
