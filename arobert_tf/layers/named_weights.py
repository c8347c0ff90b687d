"""Weights by stable names, such as `encoder/blocks/0/expand/kernel`.

The names follow attributes, so renaming an attribute that holds weights changes the model format.
"""

from collections.abc import Iterator
from typing import Any

import keras

from arobert_tf.errors import require
from arobert_tf.formats.weights import Weights


def named_variables(layer: keras.layers.Layer) -> dict[str, keras.Variable]:
    """Every variable that a layer or its sublayers hold in a public attribute."""
    return dict(_walk(layer, ()))


def _walk(value: Any, path: tuple[str, ...]) -> Iterator[tuple[str, keras.Variable]]:
    if isinstance(value, keras.Variable):
        yield "/".join(path), value
    elif isinstance(value, keras.layers.Layer):
        for name, child in vars(value).items():
            if not name.startswith("_"):
                yield from _walk(child, (*path, name))
    elif isinstance(value, list):
        for number, child in enumerate(value):
            yield from _walk(child, (*path, str(number)))


def get_weights(layer: keras.layers.Layer) -> Weights:
    """Copies of a layer's weights."""
    return {name: variable.numpy() for name, variable in named_variables(layer).items()}


def set_weights(layer: keras.layers.Layer, weights: Weights, source: object, prefix: str = "") -> None:
    """Fill every variable of a layer from the weights whose names start with `prefix`."""
    for name, variable in named_variables(layer).items():
        require(prefix + name in weights, f"has no weight {prefix + name}", source)
        found, expected = weights[prefix + name].shape, tuple(variable.shape)
        require(found == expected, f"weight {prefix + name} has shape {found}, not {expected}", source)
        variable.assign(weights[prefix + name])
