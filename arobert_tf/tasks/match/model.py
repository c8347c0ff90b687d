"""The model that matches pairs and ranks candidates."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property, partial
from itertools import islice
from typing import Any

import numpy as np
import tensorflow as tf

from arobert_tf.errors import InputError, require
from arobert_tf.formats.model_folder import ModelManifest
from arobert_tf.formats.paths import PathLike
from arobert_tf.formats.vocabulary import Vocabulary
from arobert_tf.layers import Tokenizer
from arobert_tf.layers.sounds import Sounds
from arobert_tf.phonetics.confusions import Confusions
from arobert_tf.pretrained.source import Pretrained
from arobert_tf.records.batches import Batch
from arobert_tf.tasks.base import TEXT, Examples, strings, traced
from arobert_tf.tasks.batching import Outputs, TokenizedRows, run_in_batches
from arobert_tf.tasks.calibration import fit_calibration
from arobert_tf.tasks.data import DataOptions
from arobert_tf.tasks.judged import Judged
from arobert_tf.tasks.labels import (
    LabelledRows,
    labels_and_scores,
    read_labelled,
    taught,
    warn_of_cut_rows,
)
from arobert_tf.tasks.match.cross_encoder import PER_PAIR, CrossEncoder, read_pairs
from arobert_tf.tasks.match.groups import Groups, rows_by_text
from arobert_tf.tasks.match.order import grades, ordered
from arobert_tf.tasks.match.practice import with_practice
from arobert_tf.tasks.match.ranking import CANDIDATES, rank_texts
from arobert_tf.tasks.match.scoring import judge_pairs
from arobert_tf.tasks.match.towers import Towers
from arobert_tf.tasks.match.vectors import Vectors
from arobert_tf.tasks.scored import ScoredModel


class Matcher(ScoredModel):
    """A label for a pair of texts, from a cross-encoder or from two towers.

    With two labels the score is the chance of a match, and otherwise that of the label given.
    """

    inputs = ("text", "text_pair")
    accepts = ("noise", "two_tower", "plain", "positive", "practice")
    compares_sounds = True
    default_epochs = 4
    default_batch_size = 16

    def __init__(
        self, manifest: ModelManifest, vocabulary: Vocabulary, confusions: Confusions | None
    ) -> None:
        super().__init__(manifest, vocabulary, confusions)
        self.main_metric, features = manifest.settings["chosen_by"], manifest.settings["features"]
        self.two_tower = manifest.settings["two_tower"]
        self.token_inputs = () if self.two_tower else ("segment_ids",)
        self.head = (
            Towers() if self.two_tower else CrossEncoder(manifest.encoder.width, len(self.labels), features)
        )
        self._sounds = Sounds(manifest.language, confusions, vocabulary) if features else None

    @property
    def labels(self) -> list[str]:
        """The labels, in the order of the head's outputs. Of two, the second means a match."""
        return self.manifest.settings["labels"]

    @staticmethod
    def read(files: list[PathLike], options: DataOptions) -> LabelledRows:
        columns = options.columns
        return read_labelled(files, [columns.text, columns.text_pair, columns.label], columns.reference)

    @classmethod
    def plan(
        cls, train: LabelledRows, valid: LabelledRows | None, source: Pretrained, options: DataOptions
    ) -> tuple[dict[str, Any], Examples]:
        labels = ordered(train.label_set(valid), options.positive, train.source)
        cause = f"has {len(labels)} labels, and --two-tower and --practice need two: match and no match"
        require(len(labels) == 2 or not (options.two_tower or options.practice), cause, train.source)
        features = not (options.plain or options.two_tower)
        settings = {"labels": labels, "two_tower": options.two_tower, "features": features}
        settings["chosen_by"] = (
            "p_at_1" if len(labels) == 2 and valid and _is_for_ranking(valid) else "accuracy"
        )

        train = with_practice(train, labels, options) if options.practice else train
        tokenizer = Tokenizer(source.vocabulary, source.config.positions)
        if options.two_tower:
            candidates, texts = (TokenizedRows(traced(tokenizer)) for _ in range(2))
            return settings, Groups(train, labels, options, candidates, texts, tokenizer.max_length)
        sounds = Sounds(options.language, options.confusions, source.vocabulary) if features else None
        pairs = TokenizedRows(traced(partial(read_pairs, tokenizer, sounds), TEXT, TEXT), PER_PAIR * features)
        return settings, Groups(train, labels, options, pairs, None, tokenizer.max_length)

    def loss_terms(self, batch: Batch) -> dict[str, tf.Tensor]:
        return self.head.loss_terms(self.encoder, batch)

    def _vectors(self, text: tf.Tensor) -> dict[str, tf.Tensor]:
        distinct, places = tf.unique(text)
        inputs = self.tokenizer(distinct)
        outputs = {"vector": Towers.encode(self.encoder, inputs), "truncated": inputs["truncated"]}
        return {name: tf.gather(values, places) for name, values in outputs.items()}

    def _logits(self, text: tf.Tensor, text_pair: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        if isinstance(self.head, Towers):
            one, other = self._vectors(text), self._vectors(text_pair)
            cosines = tf.reduce_sum(one["vector"] * other["vector"], axis=1)
            return self.head.logits(cosines), one["truncated"] | other["truncated"]
        inputs = read_pairs(self.tokenizer, self._sounds, text, text_pair)
        return self.head.logits(self.encoder, inputs), inputs["truncated"]

    def _grades(self) -> list[float] | None:
        """How good a match each label is, from 0 to 1, if the labels have an order."""
        values = [0.0, 1.0] if len(self.labels) == 2 else grades(self.labels)
        return values and (np.subtract(values, min(values)) / (np.ptp(values) or 1)).tolist()

    def _chance_of_match(self, logits: tf.Tensor) -> tf.Tensor:
        return self.calibrated(logits[:, 1] - logits[:, 0])

    def answer(self, text: tf.Tensor, text_pair: tf.Tensor) -> dict[str, tf.Tensor]:
        logits, truncated = self._logits(text, text_pair)
        return {**self._decide(logits), "truncated": truncated}

    def answer_tokens(self, inputs: Batch) -> dict[str, tf.Tensor]:
        if isinstance(self.head, Towers):
            return {"vector": self.head.encode(self.encoder, inputs)}
        if self._sounds is None:
            return self._decide(self.head.logits(self.encoder, inputs))
        return super().answer_tokens(inputs)

    def _decide(self, logits: tf.Tensor) -> dict[str, tf.Tensor]:
        if len(self.labels) == 2:
            score = self._chance_of_match(logits)
            label = tf.gather(self.labels, tf.cast(score > 0.5, tf.int32))
            return {"label": label, "score": score, "relevance": tf.identity(score)}
        chances, values = tf.nn.softmax(logits), self._grades()
        relevance = {"relevance": tf.reduce_sum(chances * values, axis=1)} if values else {}
        return self.likeliest(self.labels, chances) | relevance

    def present(self, outputs: Outputs) -> list[dict[str, Any]]:
        return labels_and_scores(outputs, self.tokenizer.max_length)

    def rank(self, texts: Iterable[str], candidates: Iterable[Iterable[str]]) -> list[dict[str, Any]]:
        """For each text and its own list of candidates: their `ranking`, best first."""
        require(self._grades(), f"the labels {self.labels[:10]} have no order, so this model cannot rank")
        queries, given = strings(texts, "texts"), list(candidates)
        require(
            not any(isinstance(listed, str) for listed in given), "give a list of candidates for each text"
        )
        lists = [strings(listed, f"candidates[{number}]") for number, listed in enumerate(given)]
        require(
            len(queries) == len(lists), f"there are {len(queries)} texts but {len(lists)} lists of candidates"
        )
        repeated = [text for text, listed in zip(queries, lists, strict=True) for _ in listed]
        outputs = run_in_batches(
            self.serve, repeated, [candidate for listed in lists for candidate in listed]
        )
        warn_of_cut_rows(outputs["truncated"], self.tokenizer.max_length)
        scores, answers = iter(outputs["relevance"]), []
        for listed in lists:
            scored = zip(listed, islice(scores, len(listed)), strict=True)
            ranking = [{"index": at, "text": text, "score": score} for at, (text, score) in enumerate(scored)]
            answers.append({"ranking": sorted(ranking, key=lambda entry: -entry["score"])})
        return answers

    @cached_property
    def vectors(self) -> Vectors:
        """What two towers offer: encoding texts, and scoring candidates that were encoded before."""
        if not isinstance(towers := self.head, Towers):
            raise InputError("only a --two-tower model can encode a text on its own")
        width = self.manifest.encoder.width
        return Vectors(self._vectors, lambda cosines: self._chance_of_match(towers.logits(cosines)), width)

    def signatures(self) -> dict[str, Any]:
        rank = partial(rank_texts, lambda *pair: self.answer(*pair)["relevance"])
        signatures = super().signatures() | (
            {"rank": traced(rank, TEXT, CANDIDATES)} if self._grades() else {}
        )
        return signatures | (self.vectors.signatures() if self.two_tower else {})

    def tables(self) -> list[tf.Module]:
        return [*super().tables(), *([] if self._sounds is None else [self._sounds])]

    def judge(self, data: LabelledRows) -> Judged:
        self.warn_of_unseen(data.first_seen, self.labels, data.source)
        outputs = run_in_batches(self.serve, data.texts, data.pairs)
        warn_of_cut_rows(outputs["truncated"], self.tokenizer.max_length)
        return judge_pairs(data, outputs, self.labels, self._grades())

    def calibrate(self, valid: LabelledRows) -> None:
        if len(self.labels) > 2:
            super().calibrate(valid)
            return
        scores = run_in_batches(self.serve, valid.texts, valid.pairs)["score"]
        self.manifest.settings["calibration"] = fit_calibration(
            scores, [label == self.labels[1] for label in valid.labels]
        )

    def teach(
        self, source: str, options: DataOptions, *columns: list[str]
    ) -> tuple[LabelledRows, DataOptions]:
        chances = traced(lambda *pair: {"chances": tf.nn.softmax(self._logits(*pair)[0])}, TEXT, TEXT)
        lessons = taught(source, self.labels, run_in_batches(chances, *columns)["chances"], *columns)
        positive = self.labels[1] if len(self.labels) == 2 else None
        return lessons, replace(
            options, two_tower=self.two_tower, plain=self._sounds is None, positive=positive
        )


def _is_for_ranking(data: LabelledRows) -> bool:
    """Whether most texts have both right and wrong candidates."""
    mixed = [len({data.labels[row] for row in rows}) > 1 for rows in rows_by_text(data.texts).values()]
    return 2 * sum(mixed) > len(mixed)
