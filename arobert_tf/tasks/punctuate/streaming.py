"""Restore a transcript while it is still being spoken."""

from collections.abc import Callable
from typing import Any

import tensorflow as tf

from arobert_tf.errors import require
from arobert_tf.layers.spoken import Transcripts
from arobert_tf.layers.strings import valid_utf8
from arobert_tf.progress import log
from arobert_tf.tasks.punctuate.restoration import Restored

# With the look-ahead this nearly fills a window, as in training. Half as many lose over 2 points of F1.
CONTEXT_WORDS = 88
PART_CHARACTERS = 100_000
_WORDS_REREAD_AFTER_A_PART = 64
Restore = Callable[[Transcripts, tf.Tensor, tf.Tensor], Restored]
STREAM_INPUTS = [
    tf.TensorSpec([None], tf.string, name="context"),
    tf.TensorSpec([None], tf.string, name="text"),
    tf.TensorSpec([None], tf.int32, name="lookahead"),
]


def warn_of_unknown_script(words: int) -> None:
    """Say how many words were passed over, if any."""
    if words:
        log.warning(
            "%d words are in a script that this model does not know, and were left as they are.", words
        )


def stream_step(
    restore: Restore,
    context: tf.Tensor,
    text: tf.Tensor,
    lookahead: tf.Tensor,
) -> dict[str, tf.Tensor]:
    """Emit as `text` all but the last `lookahead` words; 0 emits all and closes the sentence.

    The caller keeps the state: it sends `context` back unchanged, and `pending` with new text after it.
    """
    old, new = Transcripts.split(context), Transcripts.split(text)
    splits = old.splits + new.splits
    order = tf.argsort(tf.concat([old.rows, new.rows], 0), stable=True)
    words, gaps = (tf.gather(tf.concat(parts, 0), order) for parts in zip(old[:2], new[:2], strict=True))
    both = Transcripts(words, gaps, new.leads, splits)
    settled = order < tf.size(old.words)
    restored = restore(both, settled, lookahead <= 0)

    words_after = tf.cast(tf.gather(splits[1:], both.rows) - tf.range(splits[-1]) - 1, tf.int32)
    waiting = ~settled & (words_after < tf.gather(lookahead, both.rows))
    emitted = ~settled & ~waiting
    remembered = ~waiting & (words_after < tf.gather(both.count(waiting), both.rows) + CONTEXT_WORDS)
    lead_goes_out = (both.count(emitted) > 0) | (lookahead <= 0)
    return {
        "text": tf.where(lead_goes_out, new.leads, "") + restored.text.join(emitted),
        "pending": tf.where(lead_goes_out, "", new.leads) + both.join(waiting),
        "context": tf.where(lookahead <= 0, "", restored.text.join(remembered)),
        "unknown_script_words": both.count(restored.foreign & emitted),
    }


def restore_in_parts(restore: Restore, text: tf.Tensor) -> dict[str, tf.Tensor]:
    """Restore whole texts. A very long one is streamed in parts, which bounds the working memory."""
    text = valid_utf8(text)
    sizes = tf.strings.length(text)

    def restore_part(
        done: tf.Tensor, context: tf.Tensor, pending: tf.Tensor, unknown: tf.Tensor, parts: tf.TensorArray
    ) -> tuple[Any, ...]:
        # Parts grow with what is pending, so that even one endless word takes linear time.
        characters = PART_CHARACTERS + tf.strings.length(pending)
        enough = tf.strings.substr(text, done, 4 * characters)
        part = tf.strings.substr(enough, tf.zeros_like(done), characters, unit="UTF8_CHAR")
        done += tf.strings.length(part)
        step = stream_step(
            restore, context, pending + part, tf.where(done < sizes, _WORDS_REREAD_AFTER_A_PART, 0)
        )
        unknown += step["unknown_script_words"]
        return done, step["context"], step["pending"], unknown, parts.write(parts.size(), step["text"])

    def unfinished(done: tf.Tensor, *rest: Any) -> tf.Tensor:
        return tf.reduce_any(done < sizes) | (rest[-1].size() == 0)

    blank, zeros = tf.zeros_like(text), tf.zeros_like(sizes)
    parts = tf.TensorArray(tf.string, 0, dynamic_size=True, element_shape=[None])
    *_, unknown, parts = tf.while_loop(
        unfinished, restore_part, (zeros, blank, blank, zeros, parts), parallel_iterations=1
    )
    return {"text": tf.strings.reduce_join(parts.stack(), axis=0), "unknown_script_words": unknown}


class Stream:
    """A transcript that arrives bit by bit. What `push` and `flush` return adds up to its restoration."""

    def __init__(self, step: Callable[..., dict[str, tf.Tensor]], lookahead: int) -> None:
        require(1 <= lookahead <= 1000, f"the look-ahead must be from 1 to 1000 words, not {lookahead}")
        self._step, self._lookahead = step, lookahead
        self._context, self._pending, self._unknown_script_words = b"", b"", 0

    def push(self, text: str) -> str:
        """Add text, which may stop in mid-word, and return the words that now have enough after them."""
        return self._advance(text, self._lookahead) if text else ""

    def flush(self, text: str = "") -> str:
        """Add any last text and return the rest, with its sentence closed. A new transcript can follow."""
        rest = self._advance(text, 0) if self._pending or text else ""
        warn_of_unknown_script(self._unknown_script_words)
        self._unknown_script_words = 0
        return rest

    def _advance(self, text: str, lookahead: int) -> str:
        self._pending += text.encode(errors="replace")
        outputs = self._step(
            tf.constant([self._context]), tf.constant([self._pending]), tf.constant([lookahead])
        )
        row = {name: tensor.numpy()[0] for name, tensor in outputs.items()}
        self._context, self._pending = row["context"], row["pending"]
        self._unknown_script_words += int(row["unknown_script_words"])
        return row["text"].decode()
