"""The texts and the model shapes that several rows use. Every environment can import this."""

import json
from pathlib import Path
from typing import Any

CHINESE_BERT = "google-bert/bert-base-chinese"
VOCABULARY_SIZE = 21_128
# Layers, heads, width and feed-forward width.
SHAPES = {"tiny": (2, 2, 128, 512), "base": (12, 12, 768, 3072)}


def utterances(data: Path) -> list[str]:
    """What a recogniser made of CATSLU's callers: six characters on average."""
    rows = (data / "zh/asr_pairs/catslu.tsv").read_text(encoding="utf-8").splitlines()[1:]
    return [row.partition("\t")[0] for row in rows][::3]


def headlines(data: Path) -> list[str]:
    """THUCNews titles: twenty characters on average."""
    file = next((data / "zh/topic_thucnews").glob("train*"))
    return [row.partition("\t")[0] for row in file.read_text(encoding="utf-8").splitlines()]


def bert_config(size: str, **options: Any) -> Any:
    from transformers import BertConfig

    names = ("num_hidden_layers", "num_attention_heads", "hidden_size", "intermediate_size")
    return BertConfig(vocab_size=VOCABULARY_SIZE, **dict(zip(names, SHAPES[size], strict=True)), **options)


def torch_trainer(model: Any, compiled: bool) -> Any:
    """A function that makes one update from a batch, with clipping and the fused Adam, as `Trainer` does."""
    import torch

    adam = torch.optim.AdamW(model.train().parameters(), 1e-4, fused=True)
    forward = torch.compile(model, dynamic=True) if compiled else model

    def update(batch: dict[str, Any]) -> None:
        forward(**batch).loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        adam.step()
        adam.zero_grad()

    return update


def forward_operations(size: str, lengths: list[int], first_only: bool = False) -> float:
    """The floating-point operations in the layers' matrix products, for rows without padding."""
    layers, _, width, wide = SHAPES[size]
    if first_only:  # The last layer is then needed for one token a row.
        return (
            forward_operations(size, lengths) * (layers - 1) + forward_operations(size, [1] * len(lengths))
        ) / layers
    return sum(layers * length * (8 * width**2 + 4 * width * wide + 4 * width * length) for length in lengths)


def note_operations(scratch: Path, operations: dict[str, float]) -> None:
    (scratch / "operations.json").write_text(json.dumps(operations))
