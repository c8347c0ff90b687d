"""Cut words into pieces in the graph, with the same ids as Hugging Face gives."""

import base64
from typing import Any

import tensorflow as tf
import tensorflow_text as tf_text
from sentencepiece import sentencepiece_model_pb2 as sentencepiece

from arobert_tf.formats.vocabulary import Vocabulary
from arobert_tf.layers.strings import regex_split

# GPT-2's rule for where a merge may not cross, within one word.
_BPE_CHUNK = r"'(?:s|t|re|ve|m|ll|d)| ?\p{L}+| ?\p{N}+| ?[^ \p{L}\p{N}]+"


class WordPieces(tf.Module):
    """BERT's and DistilBERT's tokenizer."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        super().__init__()
        self._lowercase = vocabulary.lowercase
        self._strip_accents = vocabulary.strip_accents
        # The trie holds ids by position and refuses repeats, which some vocab.txt files have.
        last_ids = {token: number for number, token in enumerate(vocabulary.tokens)}
        tokens = [
            token if token and last_ids[token] == number else f"[repeated{number}]"
            for number, token in enumerate(vocabulary.tokens)
        ]
        self._pieces = tf_text.FastWordpieceTokenizer(tokens, max_bytes_per_word=100, token_out_type=tf.int32)

    def __call__(self, words: tf.Tensor) -> tf.RaggedTensor:
        if self._lowercase:
            words = tf.strings.lower(words, "utf-8")
        # Not FastBertNormalizer, which folds ß to ss and full-width letters to ASCII, as BERT does not.
        words = tf_text.normalize_utf8(words, "NFD" if self._strip_accents else "NFC")
        dropped = r"[\p{Cc}\p{Cf}\p{Co}\x{FFFD}" + (r"\p{Mn}]" if self._strip_accents else "]")
        return self._pieces.tokenize(tf.strings.regex_replace(words, dropped, ""))


class UnigramPieces(tf.Module):
    """XLM-R's tokenizer."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        super().__init__()
        model = _sentencepiece_model(vocabulary, vocabulary.tokens)
        model.normalizer_spec.precompiled_charsmap = base64.b64decode(vocabulary.normalizer)
        self._pieces = tf_text.SentencepieceTokenizer(model.SerializeToString())

    def __call__(self, words: tf.Tensor) -> tf.RaggedTensor:
        return self._pieces.tokenize(words)


class BytePairs(tf.Module):
    """RoBERTa's tokenizer, with a space before every word.

    SentencePiece's C++ kernel does the merging: it sees each byte as one Latin-1 character, and a
    piece's score is minus the rank of the merge that makes it.
    """

    def __init__(self, vocabulary: Vocabulary) -> None:
        super().__init__()
        printable = [*range(33, 127), *range(161, 173), *range(174, 256)]
        hidden = [byte for byte in range(256) if byte not in printable]
        # GPT-2 writes the bytes that do not print as the characters from U+0100 on. NUL keeps its
        # stand-in, because SentencePiece allows no NUL in a piece.
        to_latin1 = {256 + number: chr(byte) for number, byte in enumerate(hidden) if byte} | {288: "▁"}
        model = _sentencepiece_model(vocabulary, [token.translate(to_latin1) for token in vocabulary.tokens])
        model.trainer_spec.model_type = sentencepiece.TrainerSpec.BPE
        model.normalizer_spec.add_dummy_prefix = False
        model.normalizer_spec.remove_extra_whitespaces = False
        self._pieces = tf_text.SentencepieceTokenizer(model.SerializeToString())

    def __call__(self, words: tf.Tensor) -> tf.RaggedTensor:
        chunks = regex_split(" " + words, _BPE_CHUNK, _BPE_CHUNK)
        pieces = self._pieces.tokenize(tf.strings.unicode_transcode(chunks.values, "ISO-8859-1", "UTF-8"))
        splits = tf.gather(pieces.row_splits, chunks.row_splits)
        return tf.RaggedTensor.from_row_splits(pieces.values, splits, validate=False)


def _sentencepiece_model(vocabulary: Vocabulary, pieces: list[str]) -> sentencepiece.ModelProto:
    model, kinds = sentencepiece.ModelProto(), sentencepiece.ModelProto.SentencePiece
    special = dict.fromkeys(vocabulary.specials.values(), kinds.CONTROL) | {"<unk>": kinds.UNKNOWN}
    for piece, score in zip(pieces, vocabulary.scores, strict=True):
        model.pieces.add(piece=piece, score=score, type=special.get(piece, kinds.NORMAL))
    return model


SPLITTERS: dict[str, Any] = {"wordpiece": WordPieces, "unigram": UnigramPieces, "bpe": BytePairs}
