"""Write words in the case that was predicted, or as a list of names spells them."""

import unicodedata
from collections.abc import Sequence

import tensorflow as tf

from arobert_tf.errors import require
from arobert_tf.formats.capu import TITLE, UPPER
from arobert_tf.layers.spoken import Transcripts, after, stems

MAX_NAME_WORDS = 12


def lower(words: tf.Tensor) -> tf.Tensor:
    """Lower case, for every script."""
    return tf.strings.lower(words, "utf-8")


def recase(words: tf.Tensor, cases: tf.Tensor | int) -> tf.Tensor:
    """Lower-case `words` in title or upper case, unless that changes more than case, as for ß."""
    first = tf.strings.substr(words, 0, 1, unit="UTF8_CHAR")
    result = words
    for raised, wanted in ((first, tf.greater_equal(cases, TITLE)), (stems(words), tf.equal(cases, UPPER))):
        upper = tf.strings.upper(raised, "utf-8")
        result = tf.where(wanted & (lower(upper) == raised), upper + after(words, raised), result)
    return result


class Names(tf.Module):
    """Finds names of one or more words in lower-case text. Longer names win, then later ones."""

    def __init__(self, names: Sequence[str]) -> None:
        super().__init__()
        spelt = [
            unicodedata.normalize(form, name).replace("'", apostrophe)
            for name in (name.replace("’", "'") for name in names)
            for form in ("NFC", "NFD")
            for apostrophe in "'’"
        ]
        with tf.init_scope():
            split = Transcripts.split(tf.constant(spelt, tf.string))
            forms, lengths = stems(split.words), (split.splits[1:] - split.splits[:-1]).numpy().tolist()
            keys = tf.strings.reduce_join(split.by_row(lower(forms)), axis=1, separator=" ").numpy().tolist()
            for name, length in zip(spelt, lengths, strict=True):
                require(length <= MAX_NAME_WORDS, f"the name {name[:60]!r} has over {MAX_NAME_WORDS} words")
            first_forms = dict(zip(keys, split.splits.numpy().tolist(), strict=False)) | {b"": -1}
            initializer = tf.lookup.KeyValueTensorInitializer(
                list(first_forms), list(first_forms.values()), tf.string, tf.int64
            )
            self._first_form = tf.lookup.StaticHashTable(initializer, default_value=-1)
            self._forms = [*forms.numpy().tolist(), b""]
        self._lengths = sorted(set(lengths) - {0})

    def __call__(self, words: tf.Tensor, may_continue: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Each word as a name spells it, or empty; and whether its name goes on after it.

        `may_continue` is false for words after which a name cannot go on, such as a row's last.
        """
        word_stems, count = stems(words), tf.size(words)
        form = tf.fill([count], tf.constant(-1, tf.int64))
        goes_on = tf.zeros([count], tf.bool)
        phrases, links = word_stems, tf.where(may_continue, " ", "\n")
        for length in range(1, max(self._lengths, default=0) + 1):
            if length > 1:
                phrases = word_stems + links + tf.concat([phrases, [""]], 0)[1:]
            if length not in self._lengths:
                continue
            found = self._first_form.lookup(phrases)
            for place in range(length):
                shifted = tf.pad(found, [[place, 0]], constant_values=-1)[:count]
                form = tf.where(shifted >= 0, shifted + place, form)
                goes_on = tf.where(shifted >= 0, place < length - 1, goes_on)
        spelt = tf.gather(tf.constant(list(self._forms)), form % len(self._forms)) + after(words, word_stems)
        return tf.where(form >= 0, spelt, ""), goes_on
