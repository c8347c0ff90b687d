"""Raw text to a label and its score. Every side has the same weights, in float32."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from onnx_models import in_sorted_batches, on_onnx_runtime
from shared import CHINESE_BERT, VOCABULARY_SIZE, headlines, utterances
from worker import Jobs, Setup

Answers = list[dict[str, Any]]


def _inputs(setup: Setup) -> dict[str, list[str]]:
    many = 2000 if setup.size == "tiny" else 200
    return {
        "1 utterance": utterances(setup.data)[1:2],
        f"{many} utterances": utterances(setup.data)[:many],
        f"{many // 4} headlines": headlines(setup.data)[: many // 4],
    }


def _jobs(setup: Setup, predict: Callable[[list[str]], Answers]) -> Jobs:
    return {case: partial(predict, texts) for case, texts in _inputs(setup).items()}


def _answers(chances: Any) -> Answers:
    return [{"label": str(row.argmax()), "score": float(row.max())} for row in chances]


def comparable(answers: Answers) -> list[float]:
    return [answer["score"] for answer in answers]


def ours(setup: Setup) -> Jobs:
    import arobert_tf
    from arobert_tf.formats.model_folder import ModelManifest, sized_config
    from arobert_tf.pretrained.locate import find_vocabulary
    from arobert_tf.tasks.classify import Classifier

    manifest = ModelManifest(
        "classify",
        "zh",
        sized_config(setup.size, VOCABULARY_SIZE),
        {"labels": [*"0123456789"], "pooling": "first"},
    )
    model = Classifier(manifest, find_vocabulary(CHINESE_BERT), None)
    model.write(setup.scratch)
    np.save(setup.scratch / "head.npy", model.head.kernel.numpy())
    for library in ("huggingface", "keras-hub"):
        arobert_tf.convert(setup.scratch, to=library, out=setup.scratch / library)
    return _jobs(setup, arobert_tf.load(setup.scratch).predict_text)


def _tokenizer(setup: Setup) -> Any:
    from tokenizers import BertWordPieceTokenizer

    return BertWordPieceTokenizer(
        str(setup.scratch / "huggingface/vocab.txt"), strip_accents=False
    )._tokenizer


def keras_hub(setup: Setup, jit_compile: bool = False) -> Jobs:
    """A `tf.function` behind Hugging Face's tokenizer, which is faster than its own and than `predict`."""
    import tensorflow as tf
    from keras_hub.models import Backbone

    backbone, head = (
        Backbone.from_preset(str(setup.scratch / "keras-hub")),
        np.load(setup.scratch / "head.npy"),
    )

    @tf.function(input_signature=[tf.TensorSpec([None, None], tf.int64)], jit_compile=jit_compile)
    def chances(ids: tf.Tensor) -> tf.Tensor:
        ids = tf.cast(ids, tf.int32)
        return tf.nn.softmax(backbone({"token_ids": ids, "padding_mask": tf.sign(ids)})[:, 0] @ head)

    run = partial(in_sorted_batches, lambda ids: chances(ids).numpy(), _tokenizer(setup))
    return _jobs(setup, lambda texts: _answers(run(texts)))


def _torch_classifier(setup: Setup) -> Any:
    import torch
    from transformers import BertModel

    class Classifier(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.bert = BertModel.from_pretrained(setup.scratch / "huggingface", add_pooling_layer=False)
            self.head = torch.tensor(np.load(setup.scratch / "head.npy"))

        def forward(self, input_ids: Any, attention_mask: Any) -> Any:
            return (self.bert(input_ids, attention_mask).last_hidden_state[:, 0] @ self.head).softmax(1)

    return Classifier().eval()


def transformers(setup: Setup, compiled: bool = False) -> Jobs:
    """The model called directly, which is faster than a pipeline."""
    import torch

    model = torch.compile(_torch_classifier(setup), dynamic=True) if compiled else _torch_classifier(setup)

    @torch.inference_mode()
    def chances(ids: np.ndarray) -> np.ndarray:
        return model(torch.from_numpy(ids), torch.from_numpy(np.sign(ids))).numpy()

    run = partial(in_sorted_batches, chances, _tokenizer(setup))
    return _jobs(setup, lambda texts: _answers(run(texts)))


def onnx(setup: Setup) -> Jobs:
    run = partial(
        in_sorted_batches, on_onnx_runtime(_torch_classifier(setup), setup.scratch), _tokenizer(setup)
    )
    return _jobs(setup, lambda texts: _answers(run(texts)))


keras_hub_xla, transformers_compiled = (
    partial(keras_hub, jit_compile=True),
    partial(transformers, compiled=True),
)
