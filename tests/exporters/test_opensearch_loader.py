"""The example loader against a stand-in on loopback, which wants a login and TLS, and can be busy."""

import base64
import json
import shutil
import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from export import opensearch as loader

LOGIN = ("admin", "pä:ss")
IDS = ["0", "1", "2"]


class Handler(BaseHTTPRequestHandler):
    def respond(self):
        state, body = self.server, self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, answer = 200, {}
        if self.headers["Authorization"] != "Basic " + base64.b64encode(":".join(LOGIN).encode()).decode():
            status = 401
        elif self.command == "PUT":
            state.definition = json.loads(body)
        elif self.command == "GET":
            status, answer = 200 if state.definition else 404, {"shop": state.definition}
        elif self.path.endswith("_bulk"):
            status = state.statuses.pop(0) if state.statuses else 200
            ids = [json.loads(line)["index"]["_id"] for line in body.splitlines()[::2] if status == 200]
            answer = {"items": [{"index": self.store(id_)} for id_ in ids]}
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    def store(self, id_):
        if status := self.server.refusals.pop(id_, None):
            return {"status": status, "error": "no"}
        self.server.stored.append(id_)
        return {"status": 201}

    do_GET = do_PUT = do_POST = respond


@pytest.fixture(scope="module")
def certificate(need, tmp_path_factory):
    need(shutil.which("openssl"), "openssl, to make a certificate")
    file = tmp_path_factory.mktemp("tls") / "server.pem"
    command = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -subj /CN=test"
    files = ["-keyout", file.with_suffix(".key"), "-out", file]
    subprocess.run([*command.split(), "-addext", "subjectAltName=IP:127.0.0.1", *files], check=True)
    return file


@pytest.fixture
def server(certificate, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr(loader, "_PAUSES", (0, 0))
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, certificate.with_suffix(".key"))
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.definition, server.statuses, server.refusals, server.stored = None, [], {}, []
        server.url = f"https://127.0.0.1:{server.server_port}/shop"
        server.index = loader.Index(server.url, LOGIN, certificate)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "index.json").write_text('{"mappings": {}}')
    (tmp_path / "bulk.ndjson").write_text("".join(f'{{"index":{{"_id":"{id_}"}}}}\n{{}}\n' for id_ in IDS))
    return tmp_path


def test_the_command_needs_the_login_and_the_certificate(server, folder, certificate, monkeypatch):
    def run(*options):
        monkeypatch.setattr(
            "sys.argv", ["opensearch.py", server.url, "--load", *map(str, (folder, *options))]
        )
        loader.main()

    monkeypatch.setenv("OPENSEARCH_PASSWORD", LOGIN[1])
    with pytest.raises(SystemExit, match="CERTIFICATE_VERIFY_FAILED"):
        run("--user", "admin")
    with pytest.raises(SystemExit, match="401"):
        run("--cacert", certificate)
    run("--user", "admin", "--cacert", certificate)
    assert server.stored == IDS


def test_a_password_is_neither_printed_nor_sent_in_the_clear():
    with pytest.raises(ValueError, match="--user") as refusal:
        loader.Index("https://admin:secret@localhost/shop")
    assert "secret" not in str(refusal.value)
    with pytest.raises(ValueError, match="only over https"):
        loader.Index("http://search.invalid/shop", LOGIN)  # which connects to nothing


def test_what_a_busy_server_turns_down_is_sent_again(server, folder):
    server.statuses, server.refusals = [429, 503], {"1": 429}
    server.index.load(folder)
    assert server.stored == ["0", "2", "1"]


def test_a_bad_document_is_reported_and_not_sent_again(server, folder):
    server.refusals = {"0": 429, "1": 400}
    with pytest.raises(loader.Refusal, match="refused.*400"):
        server.index.load(folder)
    assert server.stored == ["2"]


def test_a_load_that_failed_can_be_run_again_but_no_other_export_fills_the_index(server, folder):
    server.statuses = [429] * 3
    with pytest.raises(loader.Refusal, match="429"):
        server.index.load(folder)
    server.index.load(folder)
    assert server.stored == IDS
    (folder / "synonyms.txt").write_text("Sofa, Couch\n")
    with pytest.raises(loader.Refusal, match="not from this export"):
        server.index.load(folder)
    assert server.stored == IDS
