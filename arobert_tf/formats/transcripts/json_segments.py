"""Whisper's and Vosk's JSON, in which the same words appear as a whole, in segments and one by one."""

import json
import re
from collections.abc import Iterator
from typing import Any

from rapidfuzz.distance import Levenshtein

from arobert_tf.errors import require
from arobert_tf.formats.stored import json_errors
from arobert_tf.formats.tables import check_characters
from arobert_tf.formats.transcripts.segments import Restore, Span, restore_segments, splice

_TEXT_KEYS = ("text", "content", "word")
_SEGMENT_LISTS = ("segments", "chunks", "transcription")
_WORD_LISTS = ("words", "result", "word_segments")
_TIME_KEYS = ("start", "timestamp", "timestamps", *_WORD_LISTS)
_Field = tuple[dict[str, Any], str]


def rewrite(content: str, restore: Restore, source: str) -> str:
    """Restore the segments, and carry the result over to the other copies of their words."""
    documents = list(_documents(content, source))
    # Each group is some segments' fields, and the lists of fields that repeat them.
    segments: list[tuple[_Field, object]] = []
    copies: list[tuple[slice, list[_Field]]] = []

    def visit(node: Any) -> None:
        if not isinstance(node, dict):
            for item in node if isinstance(node, list) else ():
                visit(item)
            return
        first, own, words = len(segments), _fields([node]), _fields(_children(node, _WORD_LISTS))
        if parts := _children(node, _SEGMENT_LISTS) or _children(node, ("alternatives",))[:1]:
            visit(parts)
            copies.extend((slice(first, len(segments)), fields) for fields in (own, words))
            return
        for field in own or words:
            # Untimed rows may have nothing to do with each other.
            is_timed = any(key in field[0] for key in _TIME_KEYS)
            segments.append((field, str(field[0].get("speaker")) if is_timed else len(segments)))
        if own:
            copies.append((slice(first, len(segments)), words))

    visit([document for _, document in documents])
    require(segments, "has no text, segments or words; is it a recogniser's output?", source)
    originals = [node[key] for (node, key), _ in segments]
    restored = restore_segments(
        [(text, turn) for text, (_, turn) in zip(originals, segments, strict=True)], restore
    )
    for ((node, key), _), text in zip(segments, restored, strict=True):
        node[key] = text
    for part, fields in copies:
        _carry_over("".join(originals[part]), "".join(restored[part]), fields)
    return splice(
        content, ((span, _dump(document, content[span.start : span.end])) for span, document in documents)
    )


def _documents(content: str, source: str) -> Iterator[tuple[Span, Any]]:
    """The JSON values in a file. Vosk prints one for each utterance."""
    end, decoder, anything = 0, json.JSONDecoder(), re.compile(r"\S")
    while found := anything.search(content, end):
        with json_errors(source):
            document, end = decoder.raw_decode(content, found.start())
        check_characters(json.dumps(document, ensure_ascii=False), source, None)
        yield Span(found.start(), end, None), document


def _dump(document: Any, original: str) -> str:
    indent = re.match(r"[\[{]\r?\n([ \t]*)", original)
    text = json.dumps(document, ensure_ascii=original.isascii(), indent=indent[1] if indent else None)
    return text.replace("\n", "\r\n") if "\r\n" in original else text


def _children(node: dict[str, Any], keys: tuple[str, ...]) -> list[Any]:
    return next((node[key] for key in keys if isinstance(node.get(key), list)), [])


def _fields(nodes: list[Any]) -> list[_Field]:
    found = (
        next(((node, key) for key in _TEXT_KEYS if isinstance(node.get(key), str)), None)
        for node in nodes
        if isinstance(node, dict)
    )
    return [field for field in found if field]


def _carry_over(original: str, restored: str, fields: list[_Field]) -> None:
    """Make the same changes in `fields`, which spell out `original` but may be spaced or cut otherwise."""
    if not fields:
        return
    letters, copy = "".join(original.split()), "".join("".join(node[key].split()) for node, key in fields)
    changed, results = _each_character(letters, "".join(restored.split())), list(copy)
    for start, copy_start, size in Levenshtein.opcodes(letters, copy, score_hint=16).as_matching_blocks():
        results[copy_start : copy_start + size] = changed[start : start + size]
    remaining = iter(results)
    for node, key in fields:
        node[key] = "".join(character if character.isspace() else next(remaining) for character in node[key])


def _each_character(original: str, restored: str) -> list[str]:
    """What became of each character: itself in some case, and any mark that now follows it."""
    results: list[str] = []
    for character in restored:
        expected = original[len(results) : len(results) + 1]
        if not results or character.casefold()[0] == expected.casefold()[:1]:
            results.append(character)
        else:
            results[-1] += character
    return results
