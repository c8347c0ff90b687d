"""Choose the devices and the precision to train with."""

from functools import cache
from pathlib import Path

import tensorflow as tf

# In a narrower model, converting the operands costs about what the faster product saves.
_NARROWEST_FOR_BFLOAT16 = 256


def default_strategy() -> tf.distribute.Strategy:
    """The strategy in scope, if any; else a mirror over all GPUs, or over all logical CPUs."""
    devices = tf.config.list_logical_devices("GPU") or tf.config.list_logical_devices("CPU")
    if tf.distribute.has_strategy() or len(devices) == 1:
        return tf.distribute.get_strategy()
    return _mirror(*(device.name for device in devices))


@cache  # A second mirror would reuse the first one's collective keys, and fail on other shapes.
def _mirror(*devices: str) -> tf.distribute.Strategy:
    return tf.distribute.MirroredStrategy(list(devices))


def choose_precision(precision: str, width: int) -> str:
    """Resolve `auto`: bfloat16 for a wide model on a CPU that has instructions for it, else float32."""
    if precision != "auto":
        return precision
    cpu = Path("/proc/cpuinfo")
    native = not tf.config.list_logical_devices("GPU") and cpu.exists() and "avx512_bf16" in cpu.read_text()
    return "mixed_bfloat16" if native and width >= _NARROWEST_FOR_BFLOAT16 else "float32"
