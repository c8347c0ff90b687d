"""The model that restores case and punctuation."""

from collections.abc import Iterable
from dataclasses import asdict, replace
from functools import cached_property, partial
from typing import Any

import tensorflow as tf

from arobert_tf.errors import require
from arobert_tf.formats.capu import CASES, LOOKAHEAD, LOWER, UPPER, CapuScheme, default_marks
from arobert_tf.formats.corpus import documents, read_documents
from arobert_tf.formats.files import display_name
from arobert_tf.formats.model_folder import ModelManifest
from arobert_tf.formats.paths import PathLike
from arobert_tf.formats.vocabulary import Vocabulary
from arobert_tf.layers import Tokenizer
from arobert_tf.layers.capu_head import NO_LABEL, CapuHead
from arobert_tf.layers.spoken import Transcripts, case_ids, mark_ids, shows_case, spoken_form
from arobert_tf.layers.windows import label_word_starts, read_words, window_pieces
from arobert_tf.phonetics.confusions import Confusions
from arobert_tf.pretrained.source import Pretrained
from arobert_tf.records.batches import Batch
from arobert_tf.records.streams import Habits, StreamMaker
from arobert_tf.tasks.base import Examples, TaskModel, traced
from arobert_tf.tasks.data import DataOptions, Labelled
from arobert_tf.tasks.judged import Judged
from arobert_tf.tasks.punctuate.examples import Windows
from arobert_tf.tasks.punctuate.restoration import Restored, restore
from arobert_tf.tasks.punctuate.scoring import best_offsets, capu_metrics
from arobert_tf.tasks.punctuate.spelling import Names, lower
from arobert_tf.tasks.punctuate.streaming import (
    STREAM_INPUTS,
    Stream,
    restore_in_parts,
    stream_step,
    warn_of_unknown_script,
)

_CHARACTERS_FOR_CALIBRATION = 300_000
# Enough for an acronym that was seen once, but context can still tell stem cells from STEM.
_ACRONYM_BONUS = 4.0


class Punctuator(TaskModel):
    """The capu head on an encoder, for text of any length."""

    accepts = ("marks",)
    main_metric = "f1"
    token_inputs = ("word_starts",)
    default_epochs = 3
    default_batch_size = 16

    def __init__(
        self, manifest: ModelManifest, vocabulary: Vocabulary, confusions: Confusions | None
    ) -> None:
        super().__init__(manifest, vocabulary, confusions)
        self.capu = CapuHead(manifest.encoder.width, self.scheme)
        self.acronyms = Names([spelling for spelling in self.scheme.spellings if spelling.isupper()])
        self.use_names([])

    @property
    def scheme(self) -> CapuScheme:
        """The model's labels and learned spellings."""
        return CapuScheme(**self.manifest.settings)

    def use_names(self, names: Iterable[str]) -> None:
        """From now on, write these names of one or more words exactly as given."""
        self.names = Names(
            [*(spelling for spelling in self.scheme.spellings if not spelling.isupper()), *names]
        )
        self.retrace()

    def reusable_heads(self, source: Pretrained) -> list[str]:
        return ["capu"] if source.has_capu_head(self.scheme.marks) else []

    @staticmethod
    def read(files: list[PathLike], options: DataOptions) -> Labelled:
        texts = [document for file in files for document in read_documents(file)]
        data = Labelled(", ".join(map(display_name, files)), texts)
        require(
            any(character.isalnum() for text in texts for character in text), "holds no words", data.source
        )
        return data

    @classmethod
    def plan(
        cls, train: Labelled, valid: Labelled | None, source: Pretrained, options: DataOptions
    ) -> tuple[dict[str, Any], Examples]:
        language = options.language or train.evident_language()
        marks = options.marks or source.settings.get("marks") or default_marks(language)
        make_stream = StreamMaker(Tokenizer(source.vocabulary), CapuScheme(marks))
        streams, habits = [], Habits()
        for stream, more in map(make_stream, train.texts):
            streams.append(stream)
            habits.add(more)
        scheme = habits.learned(
            CapuScheme(**source.settings) if source.has_capu_head(marks) else CapuScheme(marks)
        )
        learnable = any(
            (stream.labels % len(scheme.labels) >= len(CASES))[stream.labels != NO_LABEL].any()
            for stream in streams
        )
        require(learnable, f"has none of the marks {marks} to learn from; see --marks", train.source)
        return asdict(scheme), Windows(
            streams, scheme, source.vocabulary, window_pieces(source.config.positions)
        )

    def loss_terms(self, batch: Batch) -> dict[str, tf.Tensor]:
        states, _ = self.encoder.encode(batch, tf.where(batch["labels"] != NO_LABEL))
        return {"capu": tf.reduce_sum(self.capu.loss(states, batch["labels"]) * batch["row_weights"])}

    def _emissions(self, text: Transcripts) -> tf.Tensor:
        pieces = self.tokenizer.pieces(spoken_form(text.words), at_least_one=True)
        emissions = read_words(self.encoder, self.capu.emissions, self.vocabulary, pieces, text.splits)
        is_acronym = self.acronyms(lower(text.words), tf.zeros_like(text.words, tf.bool))[0] != ""
        is_upper = tf.range(self.capu.crf.tags) % len(CASES) == UPPER
        bonus = tf.where(is_acronym[:, None] & is_upper, _ACRONYM_BONUS, 0.0)
        return emissions + bonus

    def restore(
        self, text: Transcripts, settled: tf.Tensor | bool = False, closed: tf.Tensor | bool = True
    ) -> Restored:
        """Restore split text, as `restoration.restore` describes."""
        settled, closed = (
            tf.broadcast_to(settled, tf.shape(text.words)),
            tf.broadcast_to(closed, tf.shape(text.leads)),
        )
        return restore(text, self._emissions(text), self.capu.crf, self.scheme, self.names, settled, closed)

    def answer(self, text: tf.Tensor) -> dict[str, tf.Tensor]:
        return restore_in_parts(self.restore, text)

    def answer_tokens(self, inputs: Batch) -> dict[str, tf.Tensor]:
        def label(states: tf.Tensor, splits: tf.Tensor) -> tf.Tensor:
            emissions = self.capu.emissions(states) + self.scheme.label_offsets()
            return tf.gather(self.scheme.labels, self.capu.crf.decode_flat(emissions, splits))

        return {"labels": label_word_starts(self.encoder, inputs, label)}

    def present(self, outputs: dict[str, list[Any]]) -> list[dict[str, Any]]:
        warn_of_unknown_script(sum(outputs["unknown_script_words"]))
        return [{"text": text} for text in outputs["text"]]

    @cached_property
    def serve_stream(self) -> Any:
        """`stream_step` as the `tf.function` that both `stream` and the export run."""
        return traced(partial(stream_step, self.restore), *STREAM_INPUTS)

    def signatures(self) -> dict[str, Any]:
        return {**super().signatures(), "stream": self.serve_stream}

    def tables(self) -> list[tf.Module]:
        return [*super().tables(), self.names, self.acronyms]

    def stream(self, lookahead: int = LOOKAHEAD) -> Stream:
        """Start restoring one transcript that arrives bit by bit."""
        return Stream(self.serve_stream, lookahead)

    def judge(self, data: Labelled) -> Judged:
        """Marks and case, with all the data as one transcript, so that no line end gives a full stop away."""
        compared = self._compare(tf.constant(["".join(data.texts)]))
        return Judged(
            capu_metrics(self.scheme, **{name: values.numpy() for name, values in compared.items()})
        )

    def calibrate(self, valid: Labelled) -> None:
        """Choose the offsets of the marks. The likeliest path has fewer marks than the best F1 wants."""

        @traced
        def read(written: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            true = Transcripts.split(written)
            return self._emissions(true), mark_ids(true, self.scheme)[0]

        emissions, true_marks = read(tf.constant(["".join(valid.texts)[:_CHARACTERS_FOR_CALIBRATION]]))
        self.manifest.settings["offsets"] = best_offsets(
            self.scheme, self.capu.crf, emissions, true_marks.numpy()
        )

    def teach(self, source: str, options: DataOptions, *columns: list[str]) -> tuple[Labelled, DataOptions]:
        """The student learns from the restored text, in which marks and capitals that were there stay."""
        restored = "".join(answer["text"] + "\n" for answer in self.predict_text(*columns))
        return Labelled(source, list(documents([restored]))), replace(options, marks=self.scheme.marks)

    @cached_property
    def _compare(self) -> Any:
        def compare(written: tf.Tensor) -> dict[str, tf.Tensor]:
            true = Transcripts.split(written)
            restored = self.restore(
                true._replace(words=lower(true.words), gaps=tf.fill(tf.shape(true.gaps), " "))
            )
            return {
                "true_marks": mark_ids(true, self.scheme)[0],
                "marks": restored.marks,
                "true_cases": tf.where(shows_case(true.words), case_ids(true.words), LOWER),
                "cases": case_ids(restored.text.words),
            }

        return traced(compare)
