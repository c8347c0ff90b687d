"""The two kinds of records that pre-training reads, behind one interface."""

from collections.abc import Iterator
from dataclasses import asdict

import numpy as np

from arobert_tf.errors import require
from arobert_tf.formats.paths import PathLike, as_path
from arobert_tf.formats.vocabulary import Vocabulary
from arobert_tf.phonetics.confusions import Confusions
from arobert_tf.phonetics.neighbors import NeighborTable
from arobert_tf.pretrained.locate import find_encoder, find_vocabulary
from arobert_tf.pretrained.source import Pretrained, untrained
from arobert_tf.records.batches import Batch, masked_batches
from arobert_tf.records.folder import MANIFEST, Records
from arobert_tf.records.masked import MaskedRecords

Neighbors = tuple[np.ndarray, dict[str, NeighborTable]]


class Prepared:
    """A folder from `prepare`."""

    def __init__(self, records: Records) -> None:
        self._records, manifest = records, records.manifest
        self.vocabulary, self.confusions = records.vocabulary, Confusions.stored_in(records.folder)
        self.language, self.length, self.capu = manifest.language, manifest.length, manifest.capu
        self.objectives = ["mlm", *manifest.tables, *(["capu"] if manifest.capu else [])]
        self.identity = asdict(manifest)

    def start(self, size: str, encoder: PathLike | None, vocabulary: PathLike | None) -> Pretrained:
        """The encoder to train."""
        name = self._records.folder
        require(vocabulary is None, "has a vocabulary of its own, so --vocabulary is not needed", name)
        source = untrained(self.vocabulary, size) if encoder is None else find_encoder(encoder)
        cause = f"has another vocabulary than {name}; prepare the text with --encoder {encoder}"
        require(source.vocabulary.digest() == self.vocabulary.digest(), cause, encoder)
        return source

    def neighbors(self, vocabulary: Vocabulary) -> Neighbors:
        """Each token's count, and the tables of soft labels."""
        return self._records.neighbors()

    def batches(
        self, tokens: int, batch_size: int, seed: int, mask: bool, first_step: int
    ) -> Iterator[Batch]:
        """The global batches from `first_step` on, for a vocabulary of this many `tokens`."""
        return masked_batches(self._records, batch_size, seed, first_step, mask)


class Premasked:
    """Google BERT's or EasyTransfer's records, with the attributes and methods of `Prepared`."""

    vocabulary = confusions = language = capu = None

    def __init__(self, path: PathLike) -> None:
        self._records, self._name = MaskedRecords.open(path), path
        self.length, self.identity = self._records.lengths["input_ids"], asdict(self._records)
        self.objectives = ["mlm", *self._records.tables]

    def start(self, size: str, encoder: PathLike | None, vocabulary: PathLike | None) -> Pretrained:
        """The encoder to train."""
        cause = "does not say what its ids mean; pass either --encoder or --vocabulary"
        require((encoder is None) != (vocabulary is None), cause, self._name)
        return find_encoder(encoder) if encoder else untrained(find_vocabulary(vocabulary or ""), size)

    def neighbors(self, vocabulary: Vocabulary) -> Neighbors:
        """Any token may occur, and the soft labels are in the examples."""
        return np.ones(len(vocabulary)), {}

    def batches(
        self, tokens: int, batch_size: int, seed: int, mask: bool, first_step: int
    ) -> Iterator[Batch]:
        """The masks are those that were stored."""
        return self._records.batches(tokens, batch_size, seed, first_step)


Corpus = Prepared | Premasked


def open_corpus(path: PathLike) -> Corpus:
    """Open records of either kind."""
    return Prepared(Records.open(path)) if (as_path(path) / MANIFEST).is_file() else Premasked(path)
