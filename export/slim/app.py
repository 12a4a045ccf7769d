"""A web service for the model folder that KERASCOMP_MODEL names. It has no authentication.

    KERASCOMP_MODEL=model gunicorn --preload --workers 4 --pythonpath export/slim app:application
    curl 'localhost:8000/words?q=Sofa&q=Akkuheckenschere'
    curl localhost:8000/search --json '{"q": ["Sofa"], "k": 3, "where": {"colour": "grau"}}'

`/words` and `/texts` answer with a list of vectors, and `/search` with a list of hits for each `q`.
"""

import os
from collections.abc import Callable
from http import HTTPStatus
from typing import Any
from urllib.parse import parse_qs

import orjson

import kerascomp

MAX_BODY = 1_000_000  # bytes

model = kerascomp.load(os.environ["KERASCOMP_MODEL"])
model.embed_texts("warm up")  # before the fork, so that the workers share the lookup tables too


def search(queries: list[str], **options: Any) -> list[list[dict[str, Any]]]:
    return [[hit.as_dict() for hit in hits] for hits in model.search(queries, **options)]


# For each path: what answers it, and the options that it takes besides `q`.
ROUTES: dict[str, tuple[Callable[..., Any], tuple[str, ...]]] = {
    "/words": (model.embed, ()),
    "/texts": (model.embed_texts, ()),
    "/search": (search, ("k", "where", "min_confidence")),
}


def application(request: dict[str, Any], start_response: Callable[..., Any]) -> list[bytes]:
    """Answer one WSGI request."""
    try:
        status, answer = _answer(request)
    except (kerascomp.KerascompError, ValueError) as error:
        status, answer = HTTPStatus.BAD_REQUEST, {"error": str(error)}
    start_response(f"{status.value} {status.phrase}", [("Content-Type", "application/json")])
    return [orjson.dumps(answer, option=orjson.OPT_SERIALIZE_NUMPY)]


def _answer(request: dict[str, Any]) -> tuple[HTTPStatus, Any]:
    if request["PATH_INFO"] not in ROUTES:
        return HTTPStatus.NOT_FOUND, {"error": f"the paths are {', '.join(ROUTES)}"}
    function, names = ROUTES[request["PATH_INFO"]]
    options = _from_address(request.get("QUERY_STRING", ""))
    if request.get("REQUEST_METHOD") == "POST":
        options |= _from_body(request)
    queries = options.pop("q", None)
    if unknown := options.keys() - names:
        raise ValueError(f"this path takes {', '.join(['q', *names])}, not {min(unknown)!r}")
    if not isinstance(queries, str | list):
        raise ValueError("q must be a text or a list of texts")
    return HTTPStatus.OK, function([queries] if isinstance(queries, str) else queries, **options)


def _from_address(query: str) -> dict[str, Any]:
    query = query.encode("latin-1").decode(errors="replace")  # WSGI passes bytes as Latin-1
    options: dict[str, Any] = parse_qs(query, keep_blank_values=True)
    for name in options.keys() & {"k", "min_confidence"}:
        options[name] = _number(name, options[name][-1])
    for condition in options.pop("where", []):
        column, sign, value = condition.partition("=")
        if not sign:
            raise ValueError(f"where must be COLUMN=VALUE, not {condition!r}")
        options.setdefault("where", {}).setdefault(column, []).append(value)
    return options


def _number(name: str, text: str) -> Any:
    try:
        return orjson.loads(text)
    except ValueError:
        raise ValueError(f"{name} must be a number, not {text!r}") from None


def _from_body(request: dict[str, Any]) -> dict[str, Any]:
    size = int(request.get("CONTENT_LENGTH") or 0)
    if not 0 < size <= MAX_BODY:
        raise ValueError(f"a POST needs a body and its Content-Length, of at most {MAX_BODY:,} bytes")
    try:
        return {**orjson.loads(request["wsgi.input"].read(size))}
    except ValueError, TypeError:
        raise ValueError('the body must be a JSON object, such as {"q": ["Sofa"]}') from None
