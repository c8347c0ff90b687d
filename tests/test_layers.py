import keras
import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from arobert_tf.formats.model_folder import EncoderConfig
from arobert_tf.formats.vocabulary import Vocabulary
from arobert_tf.layers import CRF, Encoder, SparseSoftCrossEntropy, Tokenizer
from arobert_tf.layers.tokenizer import split_words
from arobert_tf.phonetics import words

CONFIG = EncoderConfig(vocabulary_size=20, layers=2, width=8, heads=2, feed_forward_width=16, positions=16)
TOKENS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "明", "天", "wi", "##fi", "."]
VOCABULARY = Vocabulary("wordpiece", TOKENS, lowercase=True)
INPUTS = {
    "token_ids": np.array([[1, 2, 3, 4], [5, 6, 0, 0], [7, 0, 0, 0]], np.int32),
    "padding_mask": np.array([[1, 1, 1, 1], [1, 1, 0, 0], [1, 0, 0, 0]], bool),
}


def test_soft_loss_and_gradient_equal_a_dense_one():
    generator = np.random.default_rng(0)
    logits = tf.constant(generator.normal(size=(6, 50)) * 40, tf.float32)
    ids, weights = generator.integers(8, size=(6, 9)), generator.random((6, 9)).astype(np.float32)
    weights[0] = 0
    target = np.zeros((6, 50), np.float32)
    np.add.at(target, (np.arange(6)[:, None], ids), weights)
    with tf.GradientTape(persistent=True) as tape:
        tape.watch(logits)
        ours = SparseSoftCrossEntropy()(logits, ids, weights) * np.arange(6, 0, -1)
        dense = -tf.reduce_sum(target * tf.nn.log_softmax(logits), axis=1) * np.arange(6, 0, -1)
    np.testing.assert_allclose(ours, dense, rtol=1e-5)
    np.testing.assert_allclose(tape.gradient(ours, logits), tape.gradient(dense, logits), atol=1e-5)


def test_tokenizer_by_hand():
    inputs = Tokenizer(VOCABULARY, max_length=6)(["明天WiFi", "明 天\u3000x", "", "天.天.天"])
    assert inputs["token_ids"].numpy().tolist() == [
        [2, 5, 6, 7, 8, 3],
        [2, 5, 6, 1, 3, 0],
        [2, 3, 0, 0, 0, 0],
        [2, 6, 9, 6, 9, 3],
    ]
    assert inputs["padding_mask"].numpy().sum(axis=1).tolist() == [6, 5, 2, 6]
    assert inputs["truncated"].numpy().tolist() == [False, False, False, True]


@given(st.text("ab.é明〇天 \t\n\x0b\x85\xa0\u2028\u3000\u200b😀\0\1\2\3"))
def test_the_graph_and_python_agree_on_words(text):
    assert [word.decode() for word in split_words(tf.constant([text])).values.numpy()] == words.split_words(
        text
    )


def test_a_learned_vocabulary_is_repeatable_and_keeps_accents():
    corpus = ["straße", "strasse", "tiếng", "tiến", "việt", "viet", "abab", "baba"] * 3
    vocabulary = Vocabulary.learn(corpus, 60)
    assert vocabulary == Vocabulary.learn(corpus, 60)
    ids = Tokenizer(vocabulary)(["Straße vie\u0323\u0302t"])["token_ids"][0, 1:-1]
    assert "".join(vocabulary.tokens[number].removeprefix("##") for number in ids) == "straßeviệt"


def test_a_row_is_the_same_alone_and_padded():
    encoder = Encoder(CONFIG)
    alone = encoder({name: values[1:2, :2] for name, values in INPUTS.items()})
    together = encoder(INPUTS)
    np.testing.assert_allclose(together[1, :2], alone[0], atol=1e-5)
    assert not together[1, 2:].numpy().any()


def test_wanted_tokens_get_the_same_states_and_dropout():
    encoder, inputs = Encoder(CONFIG), {**INPUTS, "dropout_keys": np.array([7, 8, 9])}
    states, packing = encoder.encode(inputs)
    wanted = tf.constant([[0, 3], [2, 0]], tf.int64)
    np.testing.assert_allclose(
        encoder.encode(inputs, wanted)[0], tf.gather_nd(packing.unpack(states), wanted), atol=1e-5
    )
    assert not np.allclose(states, encoder.encode(INPUTS)[0], atol=1e-3)


def test_the_shortcut_to_the_first_token_gives_its_state_and_gradients():
    encoder, inputs = Encoder(CONFIG), {**INPUTS, "dropout_keys": np.array([7, 8, 9])}
    generator, first_tokens = np.random.default_rng(0), tf.constant([[0, 0], [1, 0], [2, 0]], tf.int64)
    for weight in encoder.trainable_weights:  # Biases start at zero.
        weight.assign_add(0.2 * generator.normal(size=weight.shape))
    probe, results = generator.normal(size=(3, 8)).astype(np.float32), []
    for read in (encoder.first_state, lambda inputs: encoder.encode(inputs, first_tokens)[0]):
        with tf.GradientTape() as tape:
            states = read(inputs) * probe
        results.append([states, *map(tf.convert_to_tensor, tape.gradient(states, encoder.trainable_weights))])
    for short, whole in zip(*results, strict=True):
        np.testing.assert_allclose(short, whole, atol=2e-4)


def test_encoder_gradients_equal_finite_differences():
    keras.utils.set_random_seed(0)
    encoder, generator = Encoder(CONFIG), np.random.default_rng(0)
    probe = generator.normal(size=(3, 4, 8)).astype(np.float32)
    with tf.GradientTape() as tape:
        loss = tf.reduce_sum(encoder(INPUTS) * probe)
    for variable, gradient in zip(
        encoder.trainable_weights, tape.gradient(loss, encoder.trainable_weights), strict=True
    ):
        start, direction = variable.numpy(), generator.normal(size=variable.shape).astype(np.float32)
        losses = []
        for step in (1e-3, -1e-3, 0):
            variable.assign(start + step * direction)
            losses.append(float(tf.reduce_sum(encoder(INPUTS) * probe)))
        slope = np.sum(tf.convert_to_tensor(gradient) * direction)
        assert (losses[0] - losses[1]) / 2e-3 == pytest.approx(slope, rel=0.02, abs=0.02), variable.path


@pytest.mark.parametrize("policy", ["float32", "mixed_bfloat16"])
def test_layers_train_in_a_users_model_and_survive_saving(tmp_path, policy):
    keras.utils.set_random_seed(0)
    text = keras.Input((), dtype="string")
    states = Encoder(CONFIG, dtype=policy)(Tokenizer(VOCABULARY, 16)(text))
    model = keras.Model(text, keras.layers.Dense(2)(states[:, 0]))
    model.compile(keras.optimizers.Adam(0.01), keras.losses.SparseCategoricalCrossentropy(from_logits=True))
    texts, labels = tf.constant(["明天", "wifi"] * 8), np.array([0, 1] * 8)
    model.fit(texts, labels, epochs=30, verbose=0)
    assert np.argmax(model(texts), axis=1).tolist() == labels.tolist()
    model.save(tmp_path / "model.keras")
    np.testing.assert_allclose(keras.saving.load_model(tmp_path / "model.keras")(texts), model(texts))


@pytest.mark.parametrize("layer", [CRF(3), SparseSoftCrossEntropy()])
def test_config_round_trip(layer):
    assert type(layer).from_config(layer.get_config()).get_config() == layer.get_config()


def test_the_soft_loss_trains_with_fit_and_survives_saving(tmp_path):
    inputs = [keras.Input((1,)), keras.Input((2,), dtype="int32"), keras.Input((2,))]
    logits = keras.layers.Dense(3, name="logits")(inputs[0])
    model = keras.Model(inputs, SparseSoftCrossEntropy()(logits, *inputs[1:]))
    model.compile(keras.optimizers.Adam(0.1), keras.losses.MeanAbsoluteError())
    data = [np.ones((1, 1)), np.array([[2, 0]]), np.array([[0.75, 0.25]])]
    model.fit([np.repeat(part, 300, 0) for part in data], np.zeros(300), batch_size=1, verbose=0)
    model.save(tmp_path / "model.keras")
    learned = keras.saving.load_model(tmp_path / "model.keras").get_layer("logits")(data[0])
    np.testing.assert_allclose(tf.nn.softmax(learned), [[0.25, 0, 0.75]], atol=0.01)
