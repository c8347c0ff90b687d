"""The model that tags words."""

from dataclasses import replace
from itertools import accumulate, islice, pairwise
from typing import Any

import numpy as np
import tensorflow as tf

from arobert_tf.errors import require
from arobert_tf.formats.conll import read_texts
from arobert_tf.formats.files import display_name, find_files
from arobert_tf.formats.model_folder import ModelManifest
from arobert_tf.formats.paths import PathLike
from arobert_tf.formats.spans import OUTSIDE, find_spans, stretch, tag_set
from arobert_tf.formats.tables import Columns
from arobert_tf.formats.transcripts import read_transcripts
from arobert_tf.formats.vocabulary import Vocabulary
from arobert_tf.layers import Tokenizer
from arobert_tf.layers.windows import label_word_starts
from arobert_tf.layers.words import Words
from arobert_tf.phonetics.confusions import Confusions
from arobert_tf.phonetics.words import join_words, split_words
from arobert_tf.pretrained.source import Pretrained
from arobert_tf.records.batches import Batch
from arobert_tf.tasks.base import Examples, traced
from arobert_tf.tasks.batching import Outputs, padded, run_in_batches
from arobert_tf.tasks.data import DataOptions, check_labels
from arobert_tf.tasks.judged import Judged
from arobert_tf.tasks.scored import ScoredModel, log_odds
from arobert_tf.tasks.tag.data import TaggedTexts, read_tagged
from arobert_tf.tasks.tag.examples import Sentences
from arobert_tf.tasks.tag.head import Tagging, TagHead, is_inside, unpadded
from arobert_tf.tasks.tag.scoring import carry_over, tag_cases, tag_metrics

MAX_LABELS = 500
_SPAN_KEYS = ("type", "text", "start", "end")


class Tagger(ScoredModel):
    """A tag for each word of a text of any length, and the spans that the tags mark, if they do."""

    accepts = ("noise", "spoken", "crf", "hypothesis")
    token_inputs = ("word_starts",)
    default_epochs = 4
    default_batch_size = 16

    def __init__(
        self, manifest: ModelManifest, vocabulary: Vocabulary, confusions: Confusions | None
    ) -> None:
        super().__init__(manifest, vocabulary, confusions)
        self.has_spans, self.spoken = manifest.settings["spans"], manifest.settings["spoken"]
        self.main_metric = "f1" if self.has_spans else "accuracy"
        self.head = TagHead(manifest.encoder.width, len(self.tags), self.has_spans, manifest.settings["crf"])

    @property
    def tags(self) -> list[str]:
        """The tags, in the order of the head's outputs."""
        return _tags(self.manifest.settings)

    read = staticmethod(read_tagged)

    @classmethod
    def read_unlabelled(cls, files: list[PathLike], columns: Columns) -> list[list[str]]:
        return [[text for file in files for text in read_texts(file, columns)]]

    def as_trained(self, options: DataOptions) -> DataOptions:
        label = self.manifest.settings["column"] if options.columns.label == Columns.label else None
        columns = replace(options.columns, label=label or options.columns.label)
        return replace(options, columns=columns, spoken=self.spoken)

    @classmethod
    def plan(
        cls, train: TaggedTexts, valid: TaggedTexts | None, source: Pretrained, options: DataOptions
    ) -> tuple[dict[str, Any], Examples]:
        noun = "type" if train.has_spans else "tag"
        check_labels(train.first_seen, valid.first_seen if valid else {}, train.source, MAX_LABELS, noun)
        settings = {"labels": sorted(train.first_seen), "spans": train.has_spans}
        settings |= {"spoken": options.spoken, "crf": options.crf, "column": options.columns.label}
        require(len(_tags(settings)) > 1, "has only one tag; a tagger needs two", train.source)
        tokenizer = Tokenizer(source.vocabulary, source.config.positions)
        return settings, Sentences(train, _tags(settings), tokenizer, options)

    def loss_terms(self, batch: Batch) -> dict[str, tf.Tensor]:
        return {"tag": self.head.loss(self.encoder, batch)[0]}

    def _tag(self, text: tf.Tensor) -> tuple[Words, Tagging]:
        words = Words.split(text)
        return words, self.head.tag(self.encoder, self.tokenizer, words, self.spoken)

    def answer(self, text: tf.Tensor) -> dict[str, tf.Tensor]:
        words, tagging = self._tag(text)
        # A mark that was not read takes the next word's tag if it stands inside a span.
        places, count = tf.range(words.splits[-1]), tf.size(text)
        following = tf.searchsorted(tagging.read, places)
        ids = tf.gather(tf.pad(tagging.path, [[0, 1]]), following)
        was_read = tf.gather(tf.pad(tagging.read + 1, [[0, 1]]), following) == places + 1
        tags = tf.where(was_read | (is_inside(ids) & self.has_spans), tf.gather(self.tags, ids), OUTSIDE)
        outputs = {"words": words.whole, "tags": tags}
        outputs = {name: padded(values, words.rows, count, "") for name, values in outputs.items()}

        types, firsts, lasts = (part if self.has_spans else part[:0] for part in tagging.spans())
        scores = self.calibrated(log_odds(_span_chances(tagging, firsts, lasts)))
        firsts, lasts = tf.gather(tagging.read, firsts), tf.gather(tagging.read, lasts)
        spans = {
            "span_type": (tf.gather(self.manifest.settings["labels"], types), ""),
            "span_text": (words.text_between(firsts, lasts), ""),
            "span_start": (tf.gather(words.starts, firsts), -1),
            "span_end": (tf.gather(words.ends, lasts), -1),
            "span_score": (scores, 0.0),
        }
        rows = tf.gather(words.rows, firsts)
        return outputs | {name: padded(values, rows, count, gap) for name, (values, gap) in spans.items()}

    def answer_tokens(self, inputs: Batch) -> dict[str, tf.Tensor]:
        def label(states: tf.Tensor, splits: tf.Tensor) -> tf.Tensor:
            return tf.gather(self.tags, self.head.best_path(self.head.outputs(states), splits))

        return {"tags": label_word_starts(self.encoder, inputs, label)}

    def present(self, outputs: Outputs) -> list[dict[str, Any]]:
        answers = []
        for row, words in enumerate(outputs["words"]):
            is_word, is_span = words != "", outputs["span_start"][row] >= 0
            fields = (outputs[f"span_{key}"][row][is_span].tolist() for key in _SPAN_KEYS)
            answers.append(
                {
                    "words": words[is_word].tolist(),
                    "tags": outputs["tags"][row][is_word].tolist(),
                    "spans": [dict(zip(_SPAN_KEYS, span, strict=True)) for span in zip(*fields, strict=True)],
                    "scores": outputs["span_score"][row][is_span].tolist(),
                }
            )
        return answers

    def judge(self, data: TaggedTexts) -> Judged:
        self._check(data)
        answers, counts = self.predict_text(data.texts), data.word_counts()
        predicted = _by_token([tag for answer in answers for tag in answer["tags"]], counts)
        right: list[bool] = []
        for answer, tags, sizes in zip(answers, data.tags, counts, strict=True) if self.has_spans else ():
            true = set(find_spans(stretch(tags, sizes, has_spans=True)))
            right += [span in true for span in find_spans(answer["tags"])]
        scores = [score for answer in answers for score in answer["scores"]]
        cases = tag_cases(data, predicted, [min(answer["scores"], default=0) for answer in answers])
        return Judged(tag_metrics(data.tags, predicted, self.has_spans), scores, right, cases)

    def judge_hypothesis(self, data: TaggedTexts, file: PathLike) -> tuple[Judged, list[str]]:
        """Tag a recogniser's output for the data's speech. Also returns what it heard in each sentence."""
        self._check(data)
        answers = self.predict_text(text for each in find_files(file) for text in read_transcripts(each))
        heard, tags = ([item for answer in answers for item in answer[key]] for key in ("words", "tags"))
        require(heard, "has no words", display_name(file))
        counts = data.word_counts()
        said = [word for text in data.texts for word in split_words(text)]
        carried, error_rate, places = carry_over(said, heard, tags, data.source)
        predicted, cuts = _by_token(carried, counts), places[[0, *accumulate(map(sum, counts))]]
        metrics = {"word_error_rate": error_rate, **tag_metrics(data.tags, predicted, self.has_spans)}
        judged = Judged(metrics, cases=tag_cases(data, predicted, [0] * len(predicted)))
        return judged, [join_words(heard[start:end]) for start, end in pairwise(cuts)]

    def _check(self, data: TaggedTexts) -> None:
        cause = f"has {'spans' if data.has_spans else 'no spans'}, unlike the model; is --label-column right?"
        require(data.has_spans == self.has_spans, cause, data.source)
        self.warn_of_unseen(data.first_seen, self.manifest.settings["labels"], data.source)

    def teach(
        self, source: str, options: DataOptions, *columns: list[str]
    ) -> tuple[TaggedTexts, DataOptions]:
        def targets(text: tf.Tensor) -> dict[str, tf.Tensor]:
            words, tagging = self._tag(text)
            return {"targets": tagging.chances(words)}

        rows = run_in_batches(traced(targets), *columns)["targets"]
        labels = dict.fromkeys(self.manifest.settings["labels"], (source, 0))
        chances = np.concatenate([unpadded(row) for row in rows])
        return TaggedTexts(source, columns[0], self.has_spans, labels, targets=chances), options


def _tags(settings: dict[str, Any]) -> list[str]:
    return tag_set(settings["labels"]) if settings["spans"] else settings["labels"]


def _span_chances(tagging: Tagging, firsts: tf.Tensor, lasts: tf.Tensor) -> tf.Tensor:
    """The least sure of what makes each span right: each of its tags, and that it goes no further."""
    chances = tf.gather(tagging.marginals, tagging.path, batch_dims=1)
    inner = tf.ragged.range(firsts, lasts + 1)
    least = tf.math.unsorted_segment_min(
        tf.gather(chances, inner.values), inner.value_rowids(), tf.size(firsts)
    )
    following = tf.gather(tf.pad(tagging.marginals, [[0, 1], [0, 1]]), lasts + 1)
    return tf.minimum(least, 1 - tf.gather(following, tf.gather(tagging.path, firsts) + 1, batch_dims=1))


def _by_token(word_tags: list[str], counts: list[list[int]]) -> list[list[str]]:
    """For each sentence, the tag of each token's first word."""
    starts = accumulate((count for row in counts for count in row), initial=0)
    return [[word_tags[start] for start in islice(starts, len(row))] for row in counts]
