"""Choose the devices and the precision to train with, and keep several machines in step."""

import json
import os
from functools import cache
from pathlib import Path

import numpy as np
import tensorflow as tf

from arobert_tf.errors import InputError

# In a narrower model, converting the operands costs about what the faster product saves.
_NARROWEST_FOR_BFLOAT16 = 256


def default_strategy() -> tf.distribute.Strategy:
    """The strategy in scope; or the machines of `TF_CONFIG`; or a mirror over all GPUs or logical CPUs.

    Machines can be joined only before TensorFlow has run anything, so call this first.
    """
    if not tf.distribute.has_strategy() and os.environ.get("TF_CONFIG", "").strip() not in ("", "{}"):
        return _machines()
    devices = tf.config.list_logical_devices("GPU") or tf.config.list_logical_devices("CPU")
    if tf.distribute.has_strategy() or len(devices) == 1:
        return tf.distribute.get_strategy()
    return _mirror(*(device.name for device in devices))


@cache  # A second mirror would reuse the first one's collective keys, and fail on other shapes.
def _mirror(*devices: str) -> tf.distribute.Strategy:
    return tf.distribute.MirroredStrategy(list(devices))


@cache
def _machines() -> tf.distribute.Strategy:
    try:
        return tf.distribute.MultiWorkerMirroredStrategy()
    except (json.JSONDecodeError, ValueError, KeyError, TypeError, AttributeError, RuntimeError) as error:
        raise InputError(f"its machines could not be joined ({error})", "TF_CONFIG") from None


def is_chief(strategy: tf.distribute.Strategy) -> bool:
    """Whether this machine is the one that reads checkpoints, validates and writes."""
    return not _spans_machines(strategy) or strategy.extended.should_checkpoint


def from_chief(strategy: tf.distribute.Strategy, value: np.ndarray) -> np.ndarray:
    """The chief's value, on every machine. Each must call this in turn, with a value of the same shape."""
    if not _spans_machines(strategy):
        return value
    parts = strategy.experimental_distribute_values_from_function(
        lambda context: tf.constant(value if context.replica_id_in_sync_group == 0 else np.zeros_like(value))
    )
    return strategy.reduce("SUM", parts, axis=None).numpy()


def _spans_machines(strategy: tf.distribute.Strategy) -> bool:
    return isinstance(strategy, tf.distribute.MultiWorkerMirroredStrategy)


def choose_precision(precision: str, width: int) -> str:
    """Resolve `auto`: bfloat16 for a wide model on a CPU that has instructions for it, else float32."""
    if precision != "auto":
        return precision
    cpu = Path("/proc/cpuinfo")
    native = not tf.config.list_logical_devices("GPU") and cpu.exists() and "avx512_bf16" in cpu.read_text()
    return "mixed_bfloat16" if native and width >= _NARROWEST_FOR_BFLOAT16 else "float32"
