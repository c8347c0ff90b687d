"""Write `crf_addons.json`: tensorflow-addons' answers for seeded inputs.

tensorflow-addons cannot import under Keras 3, so run this in a Python 3.11 environment of its own:

    pip install -r benchmarks/peers/addons.txt && python tests/oracles/crf_addons.py
"""

import json
from pathlib import Path

import numpy as np
import tensorflow as tf
import tensorflow_addons as tfa

generator = np.random.default_rng(7)
lengths = np.array([24, 1, 2, 11], np.int32)
emissions = tf.Variable(generator.normal(size=(4, 24, 5)).round(2), dtype=tf.float32)
transitions = tf.Variable(generator.normal(size=(5, 5)).round(2), dtype=tf.float32)
tags = generator.integers(5, size=(4, 24)).astype(np.int32)
with tf.GradientTape() as tape:
    log_likelihood, _ = tfa.text.crf_log_likelihood(emissions, tags, lengths, transitions)
emission_gradient, transition_gradient = tape.gradient(log_likelihood, [emissions, transitions])
decoded, _ = tfa.text.crf_decode(emissions, transitions, lengths)

floats = {
    "emissions": emissions,
    "transitions": transitions,
    "log_likelihood": log_likelihood,
    "emission_gradient": emission_gradient,
    "transition_gradient": transition_gradient,
}
case = {
    name: tf.convert_to_tensor(value).numpy().astype(float).round(5).tolist()
    for name, value in floats.items()
}
case |= {"lengths": lengths.tolist(), "tags": tags.tolist()}
case["decoded"] = [path[:length].tolist() for path, length in zip(decoded.numpy(), lengths, strict=True)]
Path(__file__).with_suffix(".json").write_text(json.dumps(case) + "\n")
