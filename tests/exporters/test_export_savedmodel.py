import json
import runpy
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer

import grpc
import numpy as np
import pytest
import tensorflow as tf
import yaml
from google.protobuf import text_format
from tensorflow_serving.apis import predict_pb2, prediction_service_pb2_grpc
from tensorflow_serving.apis.prediction_log_pb2 import PredictionLog
from tensorflow_serving.config.model_server_config_pb2 import ModelServerConfig

import kerascomp
from kerascomp.errors import KerascompError
from kerascomp.runtime.inference import Inference
from tests.export_cases import EXAMPLES, TEXTS, WORDS, assert_close, printed_vectors
from tests.serving_loader import Servable

SERVING = EXAMPLES / "serving"


@pytest.fixture(scope="module")
def exported(complete, tmp_path_factory):
    return complete.export("savedmodel", tmp_path_factory.mktemp("serving") / "neue Größe")


@pytest.fixture(scope="module")
def servable(exported):
    return Servable(exported)


def predict(servable, request):
    inputs = {name: tf.make_ndarray(tensor) for name, tensor in request.inputs.items()}
    return servable(request.model_spec.signature_name, **inputs)


def test_words_get_pythons_answers_together_and_alone(complete, servable):
    expected = complete.lookup(WORDS)
    assert {"known", "composed", "missing"} <= set(expected.sources)
    answer = servable("serving_default", words=WORDS)
    assert answer["source"].tolist() == expected.sources
    assert_close(answer["vectors"], expected.vectors)
    alone = [servable("serving_default", words=[word])["vectors"][0] for word in WORDS]
    assert_close(alone, expected.vectors)


def test_bad_words_leave_their_batch_alone(complete, servable):
    answer = servable("serving_default", words=[b"Sofa\xff", b"Gartentisch\xc3", b"\x80", b"Gartensofa"])
    assert answer["source"].tolist() == ["missing", "missing", "missing", "composed"]
    assert_close(answer["vectors"], complete.embed(["", "", "", "Gartensofa"]))


def test_empty_batches(servable):
    for name in ("serving_default", "texts", "compose"):
        inputs = dict.fromkeys(servable.signatures[name].inputs, tf.constant([], tf.string))
        assert servable(name, **inputs)["vectors"].shape == (0, 300)


def test_texts(complete, servable):
    assert_close(servable("texts", texts=TEXTS)["vectors"], complete.embed_texts(TEXTS))
    assert_close(
        servable("texts", texts=[b"Sofa\xff\xc3Tisch"])["vectors"], complete.embed_texts(["Sofa Tisch"])
    )


def test_compose_takes_the_parts_as_given(complete, servable):
    answer = servable(
        "compose", modifier=["GARTEN", "xqzv", "Garten", "a" * 10_000], head=["Sofa", "Sofa", "", "Sofa"]
    )
    model = complete.model
    modifier, head = model.table.rows[model.vocabulary.find(["Garten", "Sofa"])]
    assert_close(answer["vectors"][:1], Inference(model).compose([modifier], [head], ["Gartensofa"]))
    assert not answer["vectors"][1:].any()


def test_fingerprint(complete, servable):
    assert servable("fingerprint", words=["", ""])["fingerprint"].tolist() == [complete.fingerprint] * 2


def test_each_weight_is_stored_once(complete, exported):
    model = complete.model
    arrays = [model.table.vectors]
    arrays += [array for step in (model.composer, *model.retrofitters) for array in step.arrays.values()]
    needed = sum(array.nbytes for array in arrays) + len("".join(complete.words).encode())
    assert sum(file.stat().st_size for file in exported.rglob("*")) <= 1.15 * needed


def test_warm_up_requests_run(exported, servable):
    records = tf.data.TFRecordDataset(str(exported / "assets.extra" / "tf_serving_warmup_requests"))
    requests = [PredictionLog.FromString(record.numpy()).predict_log.request for record in records]
    assert {r.model_spec.signature_name for r in requests} == servable.signatures.keys() - {"fingerprint"}
    assert all(predict(servable, request)["vectors"].any() for request in requests)


def test_versions_count_up_and_a_plain_table_has_no_composer(tmp_path):
    table = kerascomp.load((["a", "b" * 2000, "c\0", ""], np.eye(4, 3) + np.eye(4, 3, -3)))
    (tmp_path / "7").mkdir()
    assert table.export("savedmodel", tmp_path, overwrite=True) == tmp_path / "8"
    assert sorted(entry.name for entry in tmp_path.iterdir()) == ["7", "8"]
    servable = Servable(tmp_path / "8")
    assert servable.signatures.keys() == {"serving_default", "texts", "fingerprint"}
    assert servable("serving_default", words=["A", "c", ""])["vectors"].tolist() == [
        [1, 0, 0],
        [0, 0, 0],
        [0, 0, 0],
    ]
    with pytest.raises(KerascompError, match="not a folder of numbered versions"):
        table.export("savedmodel", tmp_path / "8")


def test_the_compose_file_and_the_model_config_fit_together():
    service = yaml.safe_load((SERVING / "compose.yaml").read_text())["services"]["embedder"]
    mounts = {volume.split(":")[-2]: volume.split(":")[0] for volume in service["volumes"]}
    flags = dict(flag.split("=") for flag in service["command"])
    assert (SERVING / mounts[flags["--batching_parameters_file"]]).is_file()
    text = (SERVING / mounts[flags["--model_config_file"]]).read_text()
    (config,) = text_format.Parse(text, ModelServerConfig()).model_config_list.config
    assert config.name == "embedder"
    assert config.base_path in mounts


@pytest.fixture
def rest_address(servable):
    """Stands in for the server's REST interface."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            assert self.path == "/v1/models/embedder:predict"
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            outputs = {
                k: v.tolist() for k, v in servable(request["signature_name"], **request["inputs"]).items()
            }
            self.send_response(200)
            self.end_headers()
            self.wfile.write(
                json.dumps({"outputs": outputs if len(outputs) > 1 else outputs.popitem()[1]}).encode()
            )

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def grpc_address(servable):
    """Stands in for the server's gRPC interface."""

    class Service(prediction_service_pb2_grpc.PredictionServiceServicer):
        def Predict(self, request, context):
            assert request.model_spec.name == "embedder"
            outputs = {k: tf.make_tensor_proto(v) for k, v in predict(servable, request).items()}
            return predict_pb2.PredictResponse(outputs=outputs)

    server = grpc.server(ThreadPoolExecutor(1))
    prediction_service_pb2_grpc.add_PredictionServiceServicer_to_server(Service(), server)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    yield f"127.0.0.1:{port}"
    server.stop(None).wait()


@pytest.mark.parametrize("protocol", ["rest", "grpc"])
def test_clients(complete, protocol, request, monkeypatch, capsys):
    words = ["Größe", "Gartensofa", "RTX3080"]
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(sys, "argv", ["", request.getfixturevalue(f"{protocol}_address"), *words])
    runpy.run_path(SERVING / f"{protocol}_client.py", run_name="__main__")
    first, *lines = capsys.readouterr().out.splitlines()
    sources, vectors = printed_vectors(lines)
    assert first == f"fingerprint {complete.fingerprint}"
    assert sources == ["known", "composed", "missing"]
    assert_close(vectors, complete.embed(words))
