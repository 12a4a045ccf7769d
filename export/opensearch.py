"""Creates an OpenSearch index from `kerascomp export --to opensearch`, and searches it.

It needs only the standard library. First copy the export's folder into the server's config folder.

python opensearch.py http://localhost:9200/shop --load shop-search
python opensearch.py http://localhost:9200/shop Heckenschere "Sofa aus Leder"
"""

import argparse
import base64
import getpass
import hashlib
import json
import os
import ssl
import time
from collections.abc import Iterator
from http import HTTPStatus
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import Request, urlopen

_BULK_BYTES = 5_000_000  # a request; the server takes 100 MB at most
_BUSY = (429, 502, 503, 504)  # the statuses of a server that may accept the same request later
_PAUSES = (1, 2, 4, 8, 16, 32)  # seconds before each further attempt
_TIMEOUT = 300


class Refusal(Exception):
    """The server's reason for not doing something, and its HTTP status."""

    def __init__(self, reason: str, status: int = 0) -> None:
        super().__init__(reason)
        self.status = status


class Index:
    """An index on a server.

    Args:
        url: The server's address and the index's name.
        login: A user and a password.
        certificate: The file of the authority that signed the server's certificate, if the system lacks it.
    """

    def __init__(self, url: str, login: tuple[str, str] | None = None, certificate: Path | None = None):
        address = urlsplit(url)
        if "@" in address.netloc:
            raise ValueError("leave the login out of the address, and pass --user")
        if login and address.scheme != "https" and address.hostname not in ("localhost", "127.0.0.1", "::1"):
            raise ValueError("a password is sent to another machine only over https")
        self.url, self._login = url.rstrip("/"), login
        self._tls = ssl.create_default_context(cafile=certificate) if address.scheme == "https" else None

    def load(self, folder: Path) -> None:
        """Create and fill the index. One that exists is filled again only if this same export made it."""
        definition, mark = json.loads((folder / "index.json").read_bytes()), {"export": _checksum(folder)}
        try:
            (existing,) = self.send("GET", "/_mapping").values()
        except Refusal as refusal:
            if refusal.status != HTTPStatus.NOT_FOUND:
                raise
            definition["mappings"]["_meta"] = mark
            self.send("PUT", "", definition)
        else:
            if existing["mappings"].get("_meta") != mark:
                raise Refusal(f"{self.url} already exists, and is not from this export; name a new index")
        if (folder / "bulk.ndjson").exists():
            self.fill(folder / "bulk.ndjson")

    def fill(self, bulk: Path) -> None:
        """Send a bulk file's documents, and make them searchable. One that is sent twice counts once."""
        for documents in _batches(bulk):
            for _ in _attempts():
                results = [
                    item["index"] for item in self.send("POST", "/_bulk", b"".join(documents))["items"]
                ]
                failures = [result for result in results if "error" in result]
                if not failures or any(result["status"] not in _BUSY for result in failures):
                    break
                documents = [
                    each for each, result in zip(documents, results, strict=True) if "error" in result
                ]
            if failures:
                raise Refusal(f"a document was refused: {min(failures, key=lambda f: f['status'] in _BUSY)}")
        self.send("POST", "/_refresh")

    def search(self, query: str, k: int = 10, **options: Any) -> list[tuple[str, str, float]]:
        """Return (id, text, score) for a query's best items. `options` are those of `multi_match`."""
        hits = self.send("POST", "/_search", search_request(query, k, **options))["hits"]["hits"]
        return [(hit["fields"]["id"][0], hit["_source"]["text"], hit["_score"]) for hit in hits]

    def send(self, method: str, path: str, body: bytes | dict[str, Any] | None = None) -> Any:
        """Send a request to a path below the index, again while the server is busy, and return the answer."""
        data = json.dumps(body).encode() if isinstance(body, dict) else body
        request = Request(self.url + path, data, {"Content-Type": "application/json"}, method=method)
        if self._login:
            token = base64.b64encode(":".join(self._login).encode()).decode()
            request.add_unredirected_header("Authorization", f"Basic {token}")
        for _ in _attempts():
            try:
                with urlopen(request, timeout=_TIMEOUT, context=self._tls) as answer:
                    return json.load(answer)
            except HTTPError as error:
                status, reason = error.code, error.read().decode(errors="replace")[:1000]
                if status not in _BUSY:
                    break
        raise Refusal(f"{method} {request.full_url}: {status} {reason}", status)


def search_request(query: str, k: int = 10, **options: Any) -> dict[str, Any]:
    """Return the search for a query's k best ids. Without `fields`, the index's own weights apply."""
    match = {"query": query, "type": "most_fields", **options}
    return {"query": {"multi_match": match}, "collapse": {"field": "id"}, "size": k, "_source": ["text"]}


def _attempts() -> Iterator[None]:
    yield
    for pause in _PAUSES:
        time.sleep(pause)
        yield


def _batches(bulk: Path) -> Iterator[list[bytes]]:
    """Yield lists of documents, each with the line of its action before it."""
    with bulk.open("rb") as stream:
        while lines := stream.readlines(_BULK_BYTES):
            lines += [stream.readline()] if len(lines) % 2 else []
            yield [action + document for action, document in zip(lines[::2], lines[1::2], strict=True)]


def _checksum(folder: Path) -> str:
    checksum = hashlib.sha256()
    for name in ("index.json", "compounds.txt", "synonyms.txt", "bulk.ndjson"):
        if (folder / name).exists():
            with (folder / name).open("rb") as stream:
                while block := stream.read(_BULK_BYTES):
                    checksum.update(block)
    return checksum.hexdigest()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("index", help="the server's address and the index's name")
    parser.add_argument("queries", nargs="*")
    parser.add_argument("--load", type=Path, metavar="DIR", help="create and fill the index from this export")
    parser.add_argument("--user", help="log in; the password is that in OPENSEARCH_PASSWORD, or is asked for")
    parser.add_argument("--cacert", type=Path, metavar="FILE", help="trust this certificate authority")
    arguments = parser.parse_intermixed_args()
    user = arguments.user
    login = (user, os.environ.get("OPENSEARCH_PASSWORD") or getpass.getpass()) if user else None
    try:
        index = Index(arguments.index, login, arguments.cacert)
        if arguments.load:
            index.load(arguments.load)
        for query in arguments.queries:
            for id_, text, score in index.search(query):
                hit = {"query": query, "id": id_, "text": text, "score": score}
                print(json.dumps(hit, ensure_ascii=False))
    except (Refusal, OSError, ValueError) as error:
        raise SystemExit(error) from None


if __name__ == "__main__":
    main()
