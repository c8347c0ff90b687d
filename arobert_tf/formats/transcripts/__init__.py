"""Rewrite the words of a recogniser's output file, and keep everything else in it."""

import re
from collections.abc import Callable

from arobert_tf.errors import require, require_choice
from arobert_tf.formats.files import BYTE_ORDER_MARK, display_name, extension, read_lines
from arobert_tf.formats.paths import PathLike
from arobert_tf.formats.transcripts import json_segments, line_formats, subtitles
from arobert_tf.formats.transcripts.segments import Restore

FORMATS: dict[str, Callable[[str, Restore, str], str]] = {
    "text": line_formats.rewrite_text,
    "kaldi": line_formats.rewrite_kaldi,
    "ctm": line_formats.rewrite_ctm,
    "tsv": line_formats.rewrite_tsv,
    "srt": subtitles.rewrite,
    "vtt": subtitles.rewrite,
    "json": json_segments.rewrite,
}


def detect_format(content: str, suffix: str) -> str:
    """The name of a transcript's format, by its extension or else by its first lines."""
    if suffix[1:] in FORMATS or suffix in (".jsonl", ".ndjson"):
        return "json" if "json" in suffix else suffix[1:]
    lines = [line for line in content[:100_000].splitlines()[:200] if line.strip()]
    if re.match(r'\s*(\[\s*)?\{\s*"', content):
        return "json"
    if any(map(subtitles.TIMING.match, lines)) or content.startswith("WEBVTT"):
        return "srt"
    return line_formats.detect(lines)


def rewrite_file(path: PathLike, restore: Restore, format: str | None = None) -> str:
    """A file's content, with `restore` applied to each stretch of one speaker's words."""
    source = display_name(path)
    require(format or extension(path) != ".csv", "is a table; `arobert predict` reads those", source)
    raw = "".join(read_lines(path, keep_byte_order_mark=True))
    content = raw.removeprefix(BYTE_ORDER_MARK)
    format = format or detect_format(content, extension(path))
    require_choice("format", format, FORMATS)
    if not content.strip():
        return raw
    return raw[: len(raw) - len(content)] + FORMATS[format](content, restore, source)


def read_transcripts(path: PathLike) -> list[str]:
    """The words of a recogniser's output file, without its ids and times."""
    found: list[str] = []

    def keep(texts: list[str]) -> list[str]:
        found.extend(texts)
        return texts

    rewrite_file(path, keep)
    return found
