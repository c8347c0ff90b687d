"""Dense, layer norm and GELU over flat [tokens, width] states, with gradients that save passes."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import keras
import tensorflow as tf

_about_to_load = ContextVar("about_to_load", default=False)


@contextmanager
def about_to_load() -> Iterator[None]:
    """Layers built here start at zero. Drawing weights that will be replaced takes seconds."""
    token = _about_to_load.set(True)
    try:
        yield
    finally:
        _about_to_load.reset(token)


def initializer(width: int) -> keras.initializers.Initializer:
    """BERT's 0.02 at base size, and wider for narrower models, which otherwise start slowly."""
    if _about_to_load.get():
        return keras.initializers.Zeros()
    return keras.initializers.TruncatedNormal(stddev=0.02 * math.sqrt(768 / width))


def project(states: tf.Tensor, kernel: Any, bias: Any, precision: str, transposed: bool = False) -> tf.Tensor:
    """`states @ kernel + bias` in float32. Only the product itself runs in `precision`."""
    product = tf.matmul(tf.cast(states, precision), tf.cast(kernel, precision), transpose_b=transposed)
    return tf.nn.bias_add(tf.cast(product, tf.float32), bias)


class Projection(keras.layers.Layer):
    """A dense layer that is built at once and takes its precision from the caller."""

    def __init__(self, inputs: int, outputs: int, **kwargs: Any) -> None:
        super().__init__(dtype="float32", **kwargs)
        self.kernel = self.add_weight((inputs, outputs), initializer(inputs), name="kernel", autocast=False)
        self.bias = self.add_weight((outputs,), "zeros", name="bias", autocast=False)
        self.built = True

    def call(self, states: tf.Tensor, precision: str = "float32") -> tf.Tensor:
        """`states @ kernel + bias`."""
        return project(states, self.kernel, self.bias, precision)


class LayerNorm(keras.layers.Layer):
    """Layer normalisation of [tokens, width]."""

    def __init__(self, width: int, epsilon: float, **kwargs: Any) -> None:
        super().__init__(dtype="float32", **kwargs)
        self.epsilon = epsilon
        self.gamma = self.add_weight((width,), "ones", name="gamma", autocast=False)
        self.beta = self.add_weight((width,), "zeros", name="beta", autocast=False)
        self.built = True

    def call(self, states: tf.Tensor) -> tf.Tensor:
        """Each row standardised, scaled and shifted."""
        return normalize(states, self.gamma, self.beta, self.epsilon)


def normalize(states: tf.Tensor, gamma: Any, beta: Any, epsilon: float) -> tf.Tensor:
    """What `LayerNorm` computes."""

    @tf.custom_gradient
    def standardize(states: tf.Tensor) -> tuple[tf.Tensor, Callable[[tf.Tensor], tf.Tensor]]:
        centred = states - _row_mean(states)
        scale = tf.math.rsqrt(_row_mean(tf.square(centred)) + epsilon)
        standard = centred * scale
        return standard, lambda up: (up - _row_mean(up) - standard * _row_mean(up * standard)) * scale

    return tf.nn.bias_add(standardize(states) * gamma, beta)


def _row_mean(states: tf.Tensor) -> tf.Tensor:
    return tf.reduce_mean(states, axis=-1, keepdims=True)


def gelu(states: tf.Tensor, activation: str) -> tf.Tensor:
    """`gelu`, or its approximation `gelu_tanh`."""
    if activation == "gelu_tanh":
        return tf.nn.gelu(states, approximate=True)
    # TensorFlow's own goes through erfc, and takes twice as long.
    return states * (0.5 + 0.5 * tf.math.erf(states * math.sqrt(0.5)))
