"""Exports, loaded and called as TF Serving does. The golden models are small, and cover every task."""

import json
import shlex
import shutil
import subprocess
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import grpc
import numpy as np
import pytest
import tensorflow as tf
import tensorflow_text
from helpers import free_port
from tensorflow_serving.apis import predict_pb2, prediction_log_pb2, prediction_service_pb2_grpc

import arobert_tf
from arobert_tf import InputError
from arobert_tf.serving.guards import MAX_ROW_BYTES
from arobert_tf.serving.requests import WARM_UP, in_session, predict_request
from arobert_tf.serving.rules import broken_rules
from arobert_tf.tasks.classify import Classifier

GOLDEN = Path(__file__).parent / "golden/v1"
TASKS = ["classify", "match", "tag", "slots", "punctuate"]
TEXTS = ["今天是晴天", "现在是四点", "十点开wifi", "对吗", "今天四晴天" * 20, "是", "十点", "晴天 吗"]
SPOILERS = [b"", b"\xff\xfe\xe4", b"\0 \0", b" " * 99, "天".encode() * (MAX_ROW_BYTES // 3 + 1)]


@pytest.fixture(scope="module")
def serve(tmp_path_factory):
    """A task's golden model, its export's folder, and that export in a session."""
    with ExitStack() as stack:

        @cache
        def serve(task, **options):
            model = arobert_tf.load(GOLDEN / task)
            folder = arobert_tf.export(model, out=tmp_path_factory.mktemp(task), **options)
            return model, folder, stack.enter_context(in_session(folder))

        yield serve


def rest_body(model, texts):
    return json.dumps({"instances": [dict.fromkeys(model.inputs, text) for text in texts]})


def grpc_request(model, texts):
    message = predict_request("serving_default", dict.fromkeys(model.inputs, np.array(texts, object)))
    return predict_pb2.PredictRequest.FromString(message.SerializeToString())


def presented(model, predictions):
    """REST's rows as `predict` shows them."""
    outputs = {name: [row[name] for row in predictions] for name in predictions[0]}
    arrays = {
        n: [np.array(v, object) if isinstance(v, list) else v for v in rows] for n, rows in outputs.items()
    }
    return rounded(model.present(arrays))


def rest_rows(outputs):
    columns = json.loads(json.dumps({n: v.tolist() for n, v in outputs.items()}, default=bytes.decode))
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def rounded(answers):
    return json.loads(json.dumps(answers), parse_float=lambda text: pytest.approx(float(text), abs=1e-4))


def predicted(model, texts):
    return model.predict_text(*[texts] * len(model.inputs))


@pytest.mark.parametrize("task", TASKS)
def test_eight_threads_with_batches_merged_and_split(serve, task):
    model, _, served = serve(task)

    def call(size):
        rows = []
        for start in range(0, len(TEXTS), size):
            instances = json.loads(rest_body(model, TEXTS[start : start + size]))["instances"]
            rows += rest_rows(served.answer(grpc_request(model, [row["text"].encode() for row in instances])))
        return rows

    with ThreadPoolExecutor(8) as pool:
        for rows in pool.map(call, range(1, 9)):
            assert predicted(model, TEXTS) == presented(model, rows)


@pytest.mark.parametrize("task", TASKS)
def test_a_bad_row_spoils_no_other(serve, task):
    model, _, served = serve(task)
    rows = rest_rows(served.answer(grpc_request(model, [*SPOILERS, TEXTS[0].encode()])))
    assert predicted(model, TEXTS[:1]) == presented(model, rows[-1:])
    assert [row["too_long"] for row in rows] == [False] * 4 + [True, False]
    assert rows[4].get("text", "").encode() == (SPOILERS[4] if task == "punctuate" else b"")
    assert not np.any(rows[4].get("score", 0)) and not rows[4].get("label")


def test_every_signature_has_a_warm_up_request_that_runs(serve):
    _, folder, served = serve("punctuate")
    records = tf.data.TFRecordDataset(str(folder / WARM_UP)).as_numpy_iterator()
    requests = [prediction_log_pb2.PredictionLog.FromString(record).predict_log.request for record in records]
    assert [request.model_spec.signature_name for request in requests] == ["serving_default", "stream"]
    assert all(served.answer(request)["text"].all() for request in requests)


def test_what_the_server_cannot_run_is_found(tmp_path):
    @tf.function(input_signature=[tf.TensorSpec([None], tf.string, "text")])
    def unservable(text):
        compiled = tf.function(tf.square, jit_compile=True)(tf.strings.length(text))
        bits = tensorflow_text.utf8_binarize(text)
        return {"half": tf.cast(bits, tf.float16), "scalar": tf.reduce_sum(compiled), "fine": compiled}

    tf.saved_model.save(tf.Module(), str(tmp_path), {"serving_default": unservable})
    with in_session(tmp_path) as served:
        faults = " | ".join(broken_rules(served.graph))
    assert (
        all(word in faults for word in ("Utf8Binarize", "XLA", "half of", "scalar of"))
        and "fine" not in faults
    )


def test_an_export_that_answers_otherwise_never_appears(tmp_path, monkeypatch):
    def by_the_clock(self, text):
        return {"score": tf.cast(tf.fill(tf.shape(text), tf.timestamp() % 1 * 1e3), tf.float32)}

    monkeypatch.setattr(Classifier, "answer", by_the_clock)
    with pytest.raises(RuntimeError, match="score of serving_default is not what the model answers"):
        arobert_tf.export(GOLDEN / "classify", out=tmp_path)
    assert not list(tmp_path.iterdir())


def test_the_printed_commands_keep_a_path_as_one_word(tmp_path):
    root = tmp_path / "it's; my $model"
    printed = arobert_tf.serving_commands(arobert_tf.export(GOLDEN / "classify", out=root))
    docker, binary, curl = (shlex.split(line) for line in printed.splitlines() if line.startswith("  "))
    assert f"{root}:/models/it_s__my__model:ro" in docker and binary[-1] == f"--model_base_path={root}"
    assert json.loads(curl[2]) == {"instances": [{"text": "your text"}]}


def token_request(model, texts, **changes):
    """Each Han character is a word and a token."""
    inputs = {name: tensor.numpy().astype(np.int32) for name, tensor in model.tokenizer(texts).items()}
    inputs["word_starts"] = (inputs["token_ids"] > model.vocabulary.special_id("mask")).astype(np.int32)
    names = ("token_ids", "padding_mask", *model.token_inputs)
    return predict_request("serving_default", {name: changes.get(name, inputs[name]) for name in names})


def test_token_ids_give_the_answers_of_the_text(serve):
    texts = TEXTS[:2] + TEXTS[3:4]
    model, _, served = serve("classify", token_ids=True)
    assert predicted(model, texts) == presented(model, rest_rows(served.answer(token_request(model, texts))))
    functions = served.graph.graph_def.library.function
    assert all(hasattr(tf.raw_ops, node.op) for function in functions for node in function.node_def)

    model, _, served = serve("tag", token_ids=True)
    tags = [list(filter(None, row["tags"])) for row in rest_rows(served.answer(token_request(model, texts)))]
    assert tags == [answer["tags"] for answer in predicted(model, texts)]

    model, _, served = serve("punctuate", token_ids=True)
    text = "今天是晴天对吗现在是四点"
    labels = filter(None, rest_rows(served.answer(token_request(model, [text])))[0]["labels"])
    restored = "".join(word + label[1].strip("$") for word, label in zip(text, labels, strict=True))
    assert restored == predicted(model, [text])[0]["text"]


def test_bad_token_ids_spoil_no_other_row(serve):
    model, _, served = serve("classify", token_ids=True)
    good = model.tokenizer(TEXTS[:1])["token_ids"].numpy()[0]
    ids = np.array([np.resize(good, 40), [-5] * 40, [2**30] * 40, [0] * 40], np.int32)
    mask = (np.arange(40) < np.array([[len(good)], [3], [40], [0]])).astype(np.int32)
    rows = rest_rows(served.answer(token_request(model, TEXTS, token_ids=ids, padding_mask=mask)))
    assert predicted(model, TEXTS[:1]) == presented(model, rows[:1])
    assert [row["truncated"] for row in rows] == [False, False, True, False]
    assert np.isfinite([row["score"] for row in rows]).all()


@pytest.mark.parametrize("task", ["match", "slots"])
def test_models_that_compare_sounds_refuse_token_ids(task, tmp_path):
    with pytest.raises(InputError, match="needs text"):
        arobert_tf.export(GOLDEN / task, token_ids=True, out=tmp_path / "export")
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(not shutil.which("tensorflow_model_server"), reason="TF Serving is not on the PATH")
@pytest.mark.parametrize("task", TASKS)
def test_a_real_server_with_batching(serve, task):
    (model, folder, _), grpc_port, rest_port = serve(task), free_port(), free_port()
    options = [f"--port={grpc_port}", f"--rest_api_port={rest_port}", "--enable_batching", "--model_name=m"]
    server = subprocess.Popen(["tensorflow_model_server", *options, f"--model_base_path={folder.parent}"])

    def by_rest(text):
        url, body = f"http://127.0.0.1:{rest_port}/v1/models/m:predict", rest_body(model, [text]).encode()
        for _ in range(60):
            try:
                return json.load(urllib.request.urlopen(url, body, timeout=30))["predictions"][0]
            except OSError:
                time.sleep(1)  # Still loading.
        pytest.fail("the server did not answer")

    try:
        with ThreadPoolExecutor(8) as pool:
            assert predicted(model, TEXTS) == presented(model, list(pool.map(by_rest, TEXTS)))
        request = grpc_request(model, [text.encode() for text in TEXTS])
        request.model_spec.name = "m"
        with grpc.insecure_channel(f"127.0.0.1:{grpc_port}") as channel:
            outputs = prediction_service_pb2_grpc.PredictionServiceStub(channel).Predict(request, 30).outputs
        rows = rest_rows({name: tf.make_ndarray(tensor) for name, tensor in outputs.items()})
        assert predicted(model, TEXTS) == presented(model, rows)
    finally:
        server.kill()
        server.wait()
