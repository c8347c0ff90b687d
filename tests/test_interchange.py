"""Other people's records and checkpoints come in, and our encoder goes out."""

import json
import shutil
from pathlib import Path

import keras_hub
import numpy as np
import pytest
import safetensors.numpy
import tensorflow as tf

import arobert_tf
from arobert_tf import InputError, TrainingSettings
from arobert_tf.formats.weights import read_weights
from arobert_tf.pretrained.locate import find_encoder
from arobert_tf.records.folder import serialize, write_records
from arobert_tf.records.masked import MaskedRecords
from arobert_tf.training.corpora import Premasked
from arobert_tf.training.pretrain import build_model

CHECKPOINTS = Path(__file__).parent / "oracles/hugging_face"
BERT = CHECKPOINTS / "bert"
GOOGLE = {
    "input_ids": [2, 4, 20, 3, 21, 4, 3, 0],
    "input_mask": [1, 1, 1, 1, 1, 1, 1, 0],
    "segment_ids": [0, 0, 0, 0, 1, 1, 1, 0],
    "masked_lm_positions": [1, 5, 0],
    "masked_lm_ids": [30, 40, 0],
    "masked_lm_weights": [1.0, 1.0, 0.0],
    "next_sentence_labels": [1],
}
EASY_TRANSFER = {
    **{name: values for name, values in GOOGLE.items() if name != "next_sentence_labels"},
    "sparse_idxs": [30, 31, 41, 40, 0, 0],
    "sparse_values": [0.4, 0.6, 0.6, 0.4, 0.0, 0.0],
    "sparse_idxs_supervised": [30, 32, 33, 40, 0, 0, 0, 0, 0],
    "sparse_values_supervised": [0.4, 0.5, 0.1, 1.0, 0.0, 0.0, 0.0, 0.0, 0.0],
}


def write_examples(path, *examples):
    write_records(
        path, (serialize(**{name: np.array(values) for name, values in e.items()}) for e in examples)
    )
    return path


def write_tf1(folder, prefix):
    """The Hugging Face fixture under the names of Google's BERT, with an optimiser's variables too."""
    theirs, arrays = safetensors.numpy.load_file(BERT / "model.safetensors"), {}

    def dense(name, key):
        arrays[f"{name}/kernel"], arrays[f"{name}/bias"] = theirs[f"{key}.weight"].T, theirs[f"{key}.bias"]

    def norm(name, key):
        arrays[f"{name}/gamma"], arrays[f"{name}/beta"] = theirs[f"{key}.weight"], theirs[f"{key}.bias"]

    for table in ("word", "position", "token_type"):
        arrays[f"bert/embeddings/{table}_embeddings"] = theirs[f"bert.embeddings.{table}_embeddings.weight"]
    norm("bert/embeddings/LayerNorm", "bert.embeddings.LayerNorm")
    parts = ["attention/self/query", "attention/self/key", "attention/self/value", "attention/output/dense"]
    parts += ["intermediate/dense", "output/dense", "attention/output/LayerNorm", "output/LayerNorm"]
    for layer in range(2):
        for part in parts:
            key = f"bert.encoder.layer.{layer}.{part.replace('/', '.')}"
            (norm if "Norm" in part else dense)(f"bert/encoder/layer_{layer}/{part}", key)
    dense("cls/predictions/transform/dense", "cls.predictions.transform.dense")
    norm("cls/predictions/transform/LayerNorm", "cls.predictions.transform.LayerNorm")
    arrays["cls/predictions/output_bias"] = theirs["cls.predictions.bias"]
    arrays |= {f"{name}/adam_m": 0 * array for name, array in arrays.items()}
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        for name, array in arrays.items():
            tf.compat.v1.get_variable(prefix + name, initializer=array)
        tf.compat.v1.train.get_or_create_global_step()
        session.run(tf.compat.v1.global_variables_initializer())
        saved = tf.compat.v1.train.Saver().save(session, str(folder / "model.ckpt"), global_step=20)
    config = json.loads((BERT / "config.json").read_text())
    (folder / ("config.json" if prefix else "bert_config.json")).write_text(json.dumps(config))
    shutil.copy(BERT / "vocab.txt", folder)
    return saved


@pytest.mark.parametrize("prefix", ["", "bert_pre_trained_model/"])
def test_tf1_checkpoints_by_folder_and_by_prefix(tmp_path, prefix):
    saved, expected = write_tf1(tmp_path, prefix), find_encoder(BERT).read_weights()
    (tmp_path / "model.ckpt-9.index").write_bytes(b"An older one, and damaged.")
    for name in (tmp_path, saved):
        source = find_encoder(name)
        np.testing.assert_equal(source.read_weights(), expected)
        assert source.config.activation == "gelu_tanh"
    with pytest.raises(InputError, match=r"model.ckpt-9: is a checkpoint that is cut off"):
        find_encoder(tmp_path / "model.ckpt-9").read_weights()


def test_stored_masks_and_soft_labels_give_the_dense_losses(tmp_path):
    opened = Premasked(write_examples(tmp_path / "a.tfrecord", EASY_TRANSFER))
    model = build_model(opened, find_encoder(BERT), {"mlm": 1.0, "pmlm": 1.0, "ammlm": 1.0})
    batch = tf.nest.map_structure(tf.constant, next(opened.batches(131, 2, 0, True, 0)))
    inputs = {"token_ids": "input_ids", "padding_mask": "input_mask", "segment_ids": "segment_ids"}
    states = model.encoder({ours: tf.constant([GOOGLE[theirs]]) for ours, theirs in inputs.items()})[0]
    logits = model.masked_lm.logits(tf.gather(states, [1, 5]), model.encoder.token_embeddings, "float32")
    first, second = -tf.nn.log_softmax(logits).numpy()
    assert {name: float(term) for name, term in model.loss_terms(batch).items()} == pytest.approx(
        {
            "mlm": (first[30] + second[40]) / 2,
            "pmlm": (0.4 * first[30] + 0.6 * first[31] + 0.6 * second[41] + 0.4 * second[40]) / 2,
            "ammlm": (0.4 * first[30] + 0.5 * first[32] + 0.1 * first[33] + second[40]) / 2,
        },
        rel=1e-5,
    )


def test_pretraining_from_the_authors_files_and_googles(tmp_path, one_device):
    for name, example in (("easy", EASY_TRANSFER), ("google", GOOGLE)):
        for shard in range(2):
            write_examples(tmp_path / f"{name}-{shard}.tfrecord", example, example)
    options = {"steps": 20, "settings": TrainingSettings(batch_size=3), "strategy": one_device}
    checkpoint = write_tf1(tmp_path, "bert_pre_trained_model/")
    easy = arobert_tf.pretrain(tmp_path / "easy-*", encoder=checkpoint, out=tmp_path / "a", **options)
    assert list(json.loads((easy / "model.json").read_text())["training"]["objectives"]) == [
        "mlm",
        "pmlm",
        "ammlm",
    ]
    google = arobert_tf.pretrain(
        tmp_path / "google-*", vocabulary=BERT / "vocab.txt", out=tmp_path / "b", **options
    )
    assert set(np.argsort(read_weights(google / "weights.npz")["masked_lm/bias"])[-2:]) == {30, 40}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"input_mask": [1]}, "input_ids, input_mask, segment_ids differ in length"),
        ({"masked_lm_ids": []}, "has no feature masked_lm_ids"),
        ({"sparse_idxs": [1, 2], "sparse_values": [0.5, 0.5]}, "sparse_idxs does not have a row"),
        ({"masked_lm_positions": [1, 7, 0]}, "has a masked position outside its text"),
        ({"masked_lm_ids": [30, 131, 0]}, "has token ids outside the vocabulary's 131"),
    ],
)
def test_bad_records_are_named(tmp_path, change, message):
    with pytest.raises(InputError, match=f"a.tfrecord: {message}"):
        next(
            MaskedRecords.open(write_examples(tmp_path / "a.tfrecord", GOOGLE | change)).batches(131, 1, 0, 0)
        )


def test_what_transformers_saved_is_written_back_unchanged(tmp_path):
    out = arobert_tf.convert(BERT, to="huggingface", out=tmp_path / "bert")
    np.testing.assert_equal(
        *(safetensors.numpy.load_file(folder / "model.safetensors") for folder in (out, BERT))
    )
    ours, theirs = (json.loads((folder / "config.json").read_text()) for folder in (out, BERT))
    assert ours.items() <= theirs.items()
    assert find_encoder(out).vocabulary == find_encoder(BERT).vocabulary


@pytest.mark.parametrize("kind", ["ours", "tf1", "roberta"])
def test_keras_hub_gives_equal_outputs(kind, encoder, tmp_path):
    source = {"ours": encoder, "roberta": CHECKPOINTS / "roberta"}.get(kind) or write_tf1(tmp_path, "")
    preset = str(arobert_tf.convert(source, to="keras-hub", out=tmp_path / "preset"))
    tokenizer, ours = arobert_tf.load_encoder(source)
    inputs, backbone = tokenizer(["明天的天气 the ferry", "a"]), keras_hub.models.Backbone.from_preset(preset)
    inputs["segment_ids"], mask = inputs["token_ids"] % 2 * (kind == "tf1"), inputs["padding_mask"]
    theirs = backbone({name: inputs[name] for name in backbone.input})
    theirs = theirs["sequence_output"] if kind == "tf1" else theirs
    np.testing.assert_allclose(ours(inputs)[mask], theirs[mask], atol=1e-4)
    if kind != "roberta":
        ids = keras_hub.models.Tokenizer.from_preset(preset)("明天的天气 the ferry")
        assert np.array(ids).tolist() == inputs["token_ids"][0, 1:-1].numpy().tolist()


def test_convert_replaces_only_its_own_output(encoder, write, tmp_path):
    theirs = write("theirs/config.json", "{}").parent
    with pytest.raises(arobert_tf.InputError, match="not what this command writes"):
        arobert_tf.convert(encoder, to="huggingface", out=theirs, overwrite=True)
    assert [path.name for path in theirs.iterdir()] == ["config.json"]
    for overwrite in (False, True):
        ours = arobert_tf.convert(encoder, to="huggingface", out=tmp_path / "ours", overwrite=overwrite)
    assert (ours / "model.safetensors").is_file()
