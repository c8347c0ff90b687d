"""A subword vocabulary: everything that the tokenizer layer needs, as plain data."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import regex

from arobert_tf.errors import require
from arobert_tf.formats.stored import StoredFormat

FILE_NAME = "vocabulary.json"
FORMAT = StoredFormat("vocabulary", 1)
_KINDS = ("wordpiece", "bpe", "unigram")
_BERT_SPECIALS = {"pad": "[PAD]", "unknown": "[UNK]", "start": "[CLS]", "end": "[SEP]", "mask": "[MASK]"}
_ROBERTA_SPECIALS = {"pad": "<pad>", "unknown": "<unk>", "start": "<s>", "end": "</s>", "mask": "<mask>"}


@dataclass(frozen=True)
class Vocabulary:
    """Tokens in id order, and how text is turned into them.

    `kind` is `wordpiece` (BERT), `bpe` (RoBERTa's bytes) or `unigram` (XLM-R). The last two have a
    score for each token, and `normalizer` is SentencePiece's compiled character map in base64.
    """

    kind: str
    tokens: list[str] = field(repr=False)
    lowercase: bool = False
    strip_accents: bool = False
    scores: list[float] = field(default_factory=list, repr=False)
    normalizer: str = field(default="", repr=False)

    def __len__(self) -> int:
        return len(self.tokens)

    @property
    def specials(self) -> dict[str, str]:
        """The tokens for `pad`, `unknown`, `start`, `end` and `mask`."""
        return _BERT_SPECIALS if self.kind == "wordpiece" else _ROBERTA_SPECIALS

    def special_id(self, role: str) -> int:
        """The id of one of the `specials`."""
        require(self.specials[role] in self.tokens, f"the vocabulary has no {self.specials[role]} token")
        return self.tokens.index(self.specials[role])

    def spellings(self) -> list[str]:
        """Each token as the word that it stands for when it is alone; a fragment starts with `##`."""
        if self.kind == "wordpiece":
            return self.tokens
        pieces = [token.replace("▁", " ") for token in self.tokens]
        if self.kind == "bpe":
            from tokenizers.decoders import ByteLevel

            pieces = [ByteLevel().decode([token]) for token in self.tokens]
        # A Han character is a word, though its leading space may be a token of its own.
        return [piece.strip() if regex.match(r" |\p{Han}", piece) else f"##{piece}" for piece in pieces]

    def digest(self) -> str:
        """A hash that is equal only for vocabularies whose ids mean the same tokens."""
        return hashlib.sha256(json.dumps([self.kind, self.tokens]).encode()).hexdigest()

    def to_dict(self) -> dict[str, Any]:
        """The constructor's arguments."""
        return dict(vars(self))

    def save(self, folder: Path) -> None:
        """Write `vocabulary.json` into a folder."""
        FORMAT.write(folder / FILE_NAME, self.to_dict(), indent=None)

    @classmethod
    def load(cls, folder: Path) -> Self:
        """Read a folder's `vocabulary.json`."""
        with FORMAT.read(folder / FILE_NAME) as content:
            vocabulary = cls(**content)
            if vocabulary.kind not in _KINDS or {*map(type, vocabulary.tokens)} != {str}:
                raise ValueError("its kind or its tokens are not those of a vocabulary")
            return vocabulary

    @classmethod
    def learn(cls, words: Iterable[str], size: int) -> Self:
        """Train a WordPiece vocabulary on lower-case words. It keeps accents and every character."""
        from tokenizers import Tokenizer, models, pre_tokenizers, trainers

        counts = Counter(words)
        # The trainer numbers continuation pieces in hash order and breaks ties by number, so
        # naming them in advance is what makes two runs agree.
        continuations = sorted({f"##{character}" for word in counts for character in word[1:]})
        reserved = [*_BERT_SPECIALS.values(), *continuations]
        learner = Tokenizer(models.WordPiece(unk_token="[UNK]"))
        learner.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
        trainer = trainers.WordPieceTrainer(vocab_size=size, special_tokens=reserved, show_progress=False)
        learner.train_from_iterator(counts.elements(), trainer)
        ids = learner.get_vocab()
        return cls("wordpiece", sorted(ids, key=ids.__getitem__), lowercase=True)
