"""A PyTorch module of `input_ids` and `attention_mask`, on ONNX Runtime."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np


def on_onnx_runtime(module: Any, scratch: Path, int8: bool = False) -> Callable[[np.ndarray], np.ndarray]:
    """A function of padded ids."""
    import onnxruntime
    import torch
    from onnxruntime.quantization import quantize_dynamic

    path, names = scratch / "model.onnx", ["input_ids", "attention_mask"]
    example = torch.ones(2, 5, dtype=torch.long), torch.tensor([[1] * 5, [1, 1, 1, 0, 0]])
    axes = dict.fromkeys(names, {0: "rows", 1: "length"})  # noqa: RUF024
    torch.onnx.export(module.eval(), example, path, input_names=names, dynamic_axes=axes, dynamo=False)
    if int8:
        quantize_dynamic(path, path := scratch / "int8.onnx")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = os.process_cpu_count()
    session = onnxruntime.InferenceSession(path, options)
    return lambda ids: session.run(None, {"input_ids": ids, "attention_mask": np.sign(ids)})[0]


def in_sorted_batches(
    run: Callable[[np.ndarray], np.ndarray], tokenizer: Any, texts: list[str]
) -> list[np.ndarray]:
    """Each text's output, from batches of 64 rows of like length."""
    rows = [encoding.ids for encoding in tokenizer.encode_batch_fast(texts)]
    order, outputs = sorted(range(len(rows)), key=lambda row: len(rows[row])), [None] * len(rows)
    for start in range(0, len(rows), 64):
        chosen = order[start : start + 64]
        ids = np.array([rows[row] + [0] * (len(rows[chosen[-1]]) - len(rows[row])) for row in chosen])
        for row, output in zip(chosen, run(ids), strict=True):
            outputs[row] = output
    return outputs
