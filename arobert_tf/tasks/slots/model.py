"""The model that fills slots."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import tensorflow as tf

from arobert_tf.formats.model_folder import ModelManifest
from arobert_tf.formats.ontology import Ontology
from arobert_tf.formats.paths import PathLike
from arobert_tf.formats.tables import Columns
from arobert_tf.formats.utterances import Item, read_heard
from arobert_tf.formats.vocabulary import Vocabulary
from arobert_tf.layers import Tokenizer
from arobert_tf.layers.sounds import Sounds
from arobert_tf.layers.words import Words
from arobert_tf.phonetics.confusions import Confusions, phonetics_for
from arobert_tf.phonetics.words import spoken_words
from arobert_tf.pretrained.source import Pretrained
from arobert_tf.records.batches import Batch
from arobert_tf.tasks.base import Examples, traced
from arobert_tf.tasks.batching import Outputs, padded, run_in_batches
from arobert_tf.tasks.data import DataOptions
from arobert_tf.tasks.judged import Case, Judged, f1_share
from arobert_tf.tasks.metrics import Tally
from arobert_tf.tasks.scored import ScoredModel
from arobert_tf.tasks.slots.data import (
    SlotTexts,
    Targets,
    check_slots,
    find_targets,
    read_slots,
    warn_of_open_slots,
)
from arobert_tf.tasks.slots.decoding import likely_items, span_items, whole_items
from arobert_tf.tasks.slots.examples import Utterances
from arobert_tf.tasks.slots.gazetteer import Gazetteer, GazetteerHead
from arobert_tf.tasks.slots.linking import Linker
from arobert_tf.tasks.tag.head import Tagging, TagHead, unpadded

# Whole items are rare, so their logits start low; a text with no words stays at the floor.
_ITEM_PRIOR, _ITEM_FLOOR = -6.0, -20.0
_PARTS = ("act", "slot", "value")


class SlotFiller(ScoredModel):
    """A tagger whose spans are linked to an ontology by sound, and a head for the items without a span."""

    accepts = ("noise", "ontology")
    compares_sounds = True
    most_default_noise = 0.1
    main_metric = "f1"
    default_epochs = 10
    default_batch_size = 32

    def __init__(
        self, manifest: ModelManifest, vocabulary: Vocabulary, confusions: Confusions | None
    ) -> None:
        super().__init__(manifest, vocabulary, confusions)
        tags, items = 1 + 2 * len(self.types), len(self.whole_items)
        self.head = TagHead(manifest.encoder.width, tags, has_spans=True, extras=items)
        self.gazetteer = GazetteerHead(len(self.types))

    @property
    def types(self) -> list[Item]:
        """The act and slot of each type of span."""
        return [tuple(item) for item in self.manifest.settings["types"]]

    @property
    def whole_items(self) -> list[Item]:
        """The items that are predicted without a span."""
        return [tuple(item) for item in self.manifest.settings["whole_items"]]

    @property
    def ontology(self) -> Ontology:
        """The values that spans are linked to."""
        return Ontology(**self.manifest.settings["ontology"])

    def use_ontology(self, path: PathLike) -> None:
        """From now on, link to the values in this file. The saved model stays as it is."""
        self.manifest.settings["ontology"] = vars(Ontology.read(path))
        warn_of_open_slots(self.types, self.ontology)
        self.__dict__.pop("_index", None)
        self.retrace()

    @cached_property
    def _index(self) -> tuple[Linker, Gazetteer]:
        sounds = _sounds(self.ontology, self.manifest.language, self.confusions, self.vocabulary)
        return Linker(self.ontology.lexicons, sounds), Gazetteer(self.ontology, self.types, sounds)

    @property
    def linker(self) -> Linker:
        """The index of the ontology, built on first use."""
        return self._index[0]

    def tables(self) -> list[tf.Module]:
        return [*super().tables(), self.linker]

    read = staticmethod(read_slots)

    @classmethod
    def plan(
        cls, train: SlotTexts, valid: SlotTexts | None, source: Pretrained, options: DataOptions
    ) -> tuple[dict[str, Any], Examples]:
        if (targets := train.targets) is None:
            check_slots(train, valid, options.ontology)
            targets = find_targets(train, phonetics_for(options.language, options.confusions))
        ontology = options.ontology or Ontology([], {})
        settings = {"types": targets.types, "whole_items": targets.whole_items, "ontology": vars(ontology)}
        tokenizer = Tokenizer(source.vocabulary, source.config.positions)
        sounds = _sounds(ontology, options.language, options.confusions, source.vocabulary)
        gazetteer = Gazetteer(ontology, targets.types, sounds)
        return settings, Utterances(train.texts, targets, tokenizer, gazetteer, options)

    @classmethod
    def read_unlabelled(cls, files: list[PathLike], columns: Columns) -> list[list[str]]:
        return [[text for file in files for text in read_heard(file, columns)]]

    def loss_terms(self, batch: Batch) -> dict[str, tf.Tensor]:
        is_word = tf.sequence_mask(tf.math.count_nonzero(batch["is_read"], 1), tf.shape(batch["matches"])[1])
        matches = tf.gather_nd(batch["matches"], tf.where(is_word))
        tags, extras = self.head.loss(self.encoder, batch, self.gazetteer.logits(matches))
        losses = tf.nn.sigmoid_cross_entropy_with_logits(batch["has_item"], _item_logits(extras))
        return {"tags": tags, "items": tf.reduce_sum(losses * batch["row_weights"][:, None])}

    def tag(self, text: tf.Tensor) -> tuple[Words, Tagging, tf.Tensor]:
        """All that comes before linking: the words, their tags, and the logits of the whole items."""
        words = Words.split(text)
        matched = self.gazetteer.logits(self._index[1](words))
        tagging = self.head.tag(self.encoder, self.tokenizer, words, spoken=True, more_logits=matched)
        extras = tf.RaggedTensor.from_row_splits(tagging.extras, tagging.splits, validate=False)
        return words, tagging, _item_logits(extras)

    def answer(self, text: tf.Tensor) -> dict[str, tf.Tensor]:
        words, tagging, logits = self.tag(text)
        rows, parts, log_odds = likely_items(
            span_items(words, tagging, self.types, self.ontology, self.linker),
            whole_items(logits, self.whole_items, self.ontology),
        )
        outputs = {name: padded(parts[:, at], rows, tf.size(text), "") for at, name in enumerate(_PARTS)}
        return {**outputs, "score": padded(self.calibrated(log_odds), rows, tf.size(text), 0.0)}

    def present(self, outputs: Outputs) -> list[dict[str, Any]]:
        answers = []
        for *parts, scores in zip(*(outputs[name] for name in (*_PARTS, "score")), strict=True):
            items = [[part for part in item if part] for item in zip(*parts, strict=True) if item[0]]
            answers.append({"semantic": items, "scores": scores[: len(items)].tolist()})
        return answers

    def judge(self, data: SlotTexts) -> Judged:
        answers, true = self.predict_text(data.texts), [set(items) for items in data.items]
        given = [[tuple(item) for item in answer["semantic"]] for answer in answers]
        cases = []
        for row, (wanted, found) in enumerate(zip(true, map(set, given), strict=True)):
            expected, shown = ("; ".join(sorted(map(" ".join, items))) for items in (wanted, found))
            shares = {"accuracy": (wanted == found, 1), "f1": f1_share(wanted, found)}
            cases.append(Case([row], expected, shown, min(answers[row]["scores"], default=0), shares))
        tally = Tally.of_sets(true, [set(items) for items in given], label_at=1)
        accuracy = sum(case.shares["accuracy"][0] for case in cases) / len(true)
        metrics = {"rows": len(true), "accuracy": accuracy, **tally.micro(), "slots": tally.by_label()}
        right = [item in wanted for items, wanted in zip(given, true, strict=True) for item in items]
        return Judged(metrics, [score for answer in answers for score in answer["scores"]], right, cases)

    def teach(self, source: str, options: DataOptions, *columns: list[str]) -> tuple[SlotTexts, DataOptions]:
        def chances(text: tf.Tensor) -> dict[str, tf.Tensor]:
            words, tagging, logits = self.tag(text)
            return {"tags": tagging.chances(words), "items": tf.sigmoid(logits)}

        outputs = run_in_batches(traced(chances), *columns)
        tags, items = [unpadded(row) for row in outputs["tags"]], np.array(outputs["items"])
        targets = Targets(self.types, self.whole_items, tags, items)
        return SlotTexts(source, columns[0], targets=targets), replace(options, ontology=self.ontology)


def _sounds(
    ontology: Ontology, language: str | None, confusions: Confusions | None, vocabulary: Vocabulary
) -> Sounds:
    words = (word for lexicon in ontology.lexicons for word in spoken_words(" ".join(lexicon)))
    return Sounds(language, confusions, vocabulary, words)


def _item_logits(extras: tf.RaggedTensor) -> tf.Tensor:
    """An item is as likely as the word that speaks most for it, [rows, items]."""
    best = tf.math.unsorted_segment_max(extras.values, extras.value_rowids(), extras.nrows())
    return tf.maximum(best + _ITEM_PRIOR, _ITEM_FLOOR)
