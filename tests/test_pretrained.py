"""Checkpoints load with the ids and outputs that their own libraries give."""

import json
import shutil
from pathlib import Path

import keras_hub
import numpy as np
import pytest

import arobert_tf
from arobert_tf import InputError
from arobert_tf.layers.named_weights import set_weights
from arobert_tf.pretrained.locate import find_encoder
from arobert_tf.pretrained.source import read_token_list
from arobert_tf.tasks.pretraining import MaskedLMHead

CHECKPOINTS = Path(__file__).parent / "oracles/hugging_face"


@pytest.mark.parametrize("kind", ["bert", "distilbert", "roberta", "xlm-roberta"])
def test_hugging_face(kind):
    answers = json.loads((CHECKPOINTS / kind / "answers.json").read_text(encoding="utf-8"))
    tokenizer, encoder = arobert_tf.load_encoder(CHECKPOINTS / kind)
    head = MaskedLMHead(encoder.config)
    set_weights(head, find_encoder(CHECKPOINTS / kind).read_weights(), kind, "masked_lm/")
    inputs = tokenizer([answer["text"] for answer in answers])
    for answer, ids, mask, states in zip(
        answers, inputs["token_ids"], inputs["padding_mask"], encoder(inputs), strict=True
    ):
        assert ids[mask].numpy().tolist() == answer["ids"]
        np.testing.assert_allclose(states[mask], answer["states"], atol=1e-4)
        logits = head.logits(states[1:2], encoder.token_embeddings, "float32")
        np.testing.assert_allclose(logits[0, :40], answer["logits"], atol=1e-4)


@pytest.mark.parametrize(
    ("kind", "folder", "files"),
    [
        ("Bert", "bert", {"vocabulary": "vocab.txt"}),
        ("DistilBert", "distilbert", {"vocabulary": "vocab.txt"}),
        ("Roberta", "roberta", {"vocabulary": "vocab.json", "merges": "merges.txt"}),
        ("XLMRoberta", "xlm-roberta", {"proto": "sentencepiece.bpe.model"}),
    ],
)
def test_keras_hub(tmp_path, kind, folder, files):
    paths = {name: str(CHECKPOINTS / folder / file) for name, file in files.items()}
    theirs = getattr(keras_hub.models, f"{kind}Tokenizer")(**paths)
    backbone = getattr(keras_hub.models, f"{kind}Backbone")(
        theirs.vocabulary_size(), 2, 2, 8, 12, max_sequence_length=64
    )
    generator = np.random.default_rng(0)
    backbone.set_weights([generator.normal(size=weight.shape) / 2 for weight in backbone.weights])
    backbone.save_to_preset(str(tmp_path))
    theirs.save_to_preset(str(tmp_path))

    tokenizer, encoder = arobert_tf.load_encoder(tmp_path)
    inputs = tokenizer(["take the ferry, won't we?", "a"])
    mask = inputs["padding_mask"].numpy()
    assert (
        inputs["token_ids"][0, 1:-1].numpy().tolist()
        == np.array(theirs(" take the ferry, won't we?")).tolist()
    )
    inputs["segment_ids"] = inputs["token_ids"] % 2
    expected = backbone({name: inputs[name] for name in backbone.input})
    expected = expected["sequence_output"] if kind == "Bert" else expected
    np.testing.assert_allclose(encoder(inputs)[mask], expected[mask], atol=1e-4)


def test_a_vocabulary_without_capitals_lowers_case_and_may_hold_a_line_separator(tmp_path):
    shutil.copytree(CHECKPOINTS / "bert", tmp_path, dirs_exist_ok=True)
    (tmp_path / "vocab.txt").write_text("[PAD]\n[UNK]\n[CLS]\n[SEP]\n\u2028\nqq\n", encoding="utf-8")
    (tmp_path / "tokenizer_config.json").write_text('{"do_lower_case": false}')
    assert len(read_token_list(tmp_path / "vocab.txt")) == 6
    assert arobert_tf.load_encoder(tmp_path)[0](["QQ"])["token_ids"].numpy().tolist() == [[2, 5, 3]]


def test_pickled_weights_and_other_kinds_are_refused(tmp_path):
    shutil.copytree(CHECKPOINTS / "bert", tmp_path, dirs_exist_ok=True)
    (tmp_path / "model.safetensors").rename(tmp_path / "pytorch_model.bin")
    with pytest.raises(InputError, match="pickled weights"):
        arobert_tf.load_encoder(tmp_path)
    (tmp_path / "config.json").write_text('{"model_type": "gpt2"}')
    with pytest.raises(InputError, match="is a gpt2 model"):
        arobert_tf.load_encoder(tmp_path)
    (tmp_path / "config.json").write_text('{"module": "os", "class_name": "system", "config": {}}')
    with pytest.raises(InputError, match="is a system"):
        arobert_tf.load_encoder(tmp_path)
