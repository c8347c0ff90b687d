"""Requests as TF Serving gets them, and their answers from the loader that it uses."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
import tensorflow as tf
from tensorflow.core.protobuf.meta_graph_pb2 import MetaGraphDef
from tensorflow_serving.apis import predict_pb2, prediction_log_pb2

from arobert_tf.formats.vocabulary import Vocabulary
from arobert_tf.records.folder import read_records, write_records

WARM_UP = "assets.extra/tf_serving_warmup_requests"
Arrays = dict[str, np.ndarray]


def sample_inputs(specs: Sequence[tf.TensorSpec], vocabulary: Vocabulary, rows: int) -> Arrays:
    """Made-up inputs for a signature. The texts are the vocabulary's words, at several lengths."""
    words = np.array([word for word in vocabulary.spellings() if word.isalpha()] or ["a"], object)
    generator = np.random.default_rng(0)
    inputs = {}
    for spec in specs:
        shape = [rows, *(size or 3 for size in spec.shape[1:])]
        if spec.dtype == tf.string:
            texts = (generator.choice(words, 3 + 5 * number) for number in range(np.prod(shape)))
            inputs[spec.name] = np.array([" ".join(text).encode() for text in texts], object).reshape(shape)
        else:
            inputs[spec.name] = np.ones(shape, spec.dtype.as_numpy_dtype)
    return inputs


def predict_request(signature: str, inputs: Arrays) -> predict_pb2.PredictRequest:
    """The gRPC message."""
    tensors = {name: tf.make_tensor_proto(array) for name, array in inputs.items()}
    return predict_pb2.PredictRequest(model_spec={"signature_name": signature}, inputs=tensors)


def write_warm_up(folder: Path, requests: Sequence[predict_pb2.PredictRequest]) -> None:
    """The server runs these before it takes traffic, so that no caller waits for the first run."""
    (folder / WARM_UP).parent.mkdir()
    logs = (prediction_log_pb2.PredictionLog(predict_log={"request": request}) for request in requests)
    write_records(folder / WARM_UP, (log.SerializeToString() for log in logs))


def read_warm_up(folder: Path) -> list[predict_pb2.PredictRequest]:
    """An export's warm-up requests, that of the default signature first."""
    records = read_records([str(folder / WARM_UP)]).as_numpy_iterator()
    return [prediction_log_pb2.PredictionLog.FromString(record).predict_log.request for record in records]


class Loaded(NamedTuple):
    """An export in a session."""

    session: tf.compat.v1.Session
    graph: MetaGraphDef

    def answer(self, request: predict_pb2.PredictRequest) -> Arrays:
        """Feed and fetch by the signature, as the server does."""
        signature = self.graph.signature_def[request.model_spec.signature_name]
        feeds = {
            signature.inputs[name].name: tf.make_ndarray(value) for name, value in request.inputs.items()
        }
        return self.session.run({name: tensor.name for name, tensor in signature.outputs.items()}, feeds)


@contextmanager
def _without_deprecation_warnings() -> Iterator[None]:
    """Python calls this loader deprecated, but it is the one that the server has."""
    logger = tf.get_logger()
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        logger.setLevel(level)


@contextmanager
def in_session(folder: Path) -> Iterator[Loaded]:
    """Load a SavedModel by the session loader."""
    session = tf.compat.v1.Session(graph=tf.Graph())
    try:
        with session.graph.as_default(), _without_deprecation_warnings():
            graph = tf.compat.v1.saved_model.load(session, ["serve"], str(folder))
        yield Loaded(session, graph)
    finally:
        session.close()
