"""What every kind of checkpoint is reduced to."""

import base64
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sentencepiece.sentencepiece_model_pb2 import ModelProto

from arobert_tf.formats.files import read_lines
from arobert_tf.formats.model_folder import EncoderConfig, sized_config
from arobert_tf.formats.vocabulary import Vocabulary
from arobert_tf.formats.weights import Weights
from arobert_tf.phonetics.confusions import Confusions

# Gives a checkpoint's file by name, downloading it if need be, or None if there is no such file.
Fetch = Callable[[str], Path | None]


@dataclass
class Pretrained:
    """An encoder to start from. Its weights are fetched only when they are asked for.

    They have our names: `encoder/...`, and `masked_lm/...` or `capu/...` if those heads came along.
    """

    name: str
    vocabulary: Vocabulary
    config: EncoderConfig
    read_weights: Callable[[], Weights]
    language: str | None = None
    confusions: Confusions | None = None
    settings: dict[str, Any] = field(default_factory=dict)

    def has_capu_head(self, marks: str) -> bool:
        """Whether the weights include a capu head for these marks."""
        return self.settings.get("marks") == marks


def untrained(vocabulary: Vocabulary, size: str) -> Pretrained:
    """A new encoder, with no weights to load."""
    return Pretrained(size, vocabulary, sized_config(size, len(vocabulary)), dict)


def wordpiece_vocabulary(tokens: list[str], lowercase: bool | None, strip_accents: bool | None) -> Vocabulary:
    """BERT's vocabulary, given whatever its configuration says about case and accents."""
    has_capitals = "A" in tokens
    if lowercase is None:
        lowercase = not has_capitals
    if strip_accents is None:
        strip_accents = lowercase
    # bert-base-chinese has no capitals but does not lower-case, which would make QQ unknown.
    return Vocabulary("wordpiece", tokens, lowercase or not has_capitals, strip_accents)


def bpe_vocabulary(ids: dict[str, int], merges: Iterable[str | list[str]]) -> Vocabulary:
    """RoBERTa's vocabulary, from its ids and its merges in order."""
    ranks: dict[str, int] = {}
    for rank, merge in enumerate(merges):
        ranks.setdefault("".join(merge).replace(" ", ""), rank)
    tokens = sorted(ids, key=ids.__getitem__)
    return Vocabulary("bpe", tokens, scores=[-float(ranks.get(token, len(ids))) for token in tokens])


def xlm_roberta_vocabulary(sentencepiece_model: bytes) -> Vocabulary:
    """XLM-R's vocabulary: SentencePiece's, with fairseq's special tokens around it."""
    model = ModelProto.FromString(sentencepiece_model)
    pieces = model.pieces[3:]
    return Vocabulary(
        "unigram",
        ["<s>", "<pad>", "</s>", "<unk>", *(piece.piece for piece in pieces), "<mask>"],
        scores=[0.0] * 4 + [piece.score for piece in pieces] + [0.0],
        normalizer=base64.b64encode(model.normalizer_spec.precompiled_charsmap).decode(),
    )


def read_token_list(path: Path) -> list[str]:
    """One token a line. Only CR and LF end a line: the Chinese vocabulary has U+2028 as a token."""
    return [line.rstrip("\r\n") for line in read_lines(path, keep_byte_order_mark=True)]
