"""Rewrite the words of a recogniser's output file, and keep everything else in it."""

import os
import re
from collections.abc import Callable, Iterator

from arobert_tf.errors import require, require_choice
from arobert_tf.formats.files import (
    BYTE_ORDER_MARK,
    STANDARD_INPUT,
    Paths,
    display_name,
    extension,
    find_files,
    listed,
    read_lines,
)
from arobert_tf.formats.paths import PathLike, as_path
from arobert_tf.formats.transcripts import json_segments, line_formats, subtitles
from arobert_tf.formats.transcripts.segments import Restore
from arobert_tf.progress import log

FORMATS: dict[str, Callable[[str, Restore, str], str]] = {
    "text": line_formats.rewrite_text,
    "kaldi": line_formats.rewrite_kaldi,
    "ctm": line_formats.rewrite_ctm,
    "tsv": line_formats.rewrite_tsv,
    "srt": subtitles.rewrite,
    "vtt": subtitles.rewrite,
    "json": json_segments.rewrite,
}
_EXTENSIONS = (".srt", ".vtt", ".ctm", ".tsv", ".json", ".jsonl", ".txt")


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


def find_transcripts(
    paths: Paths, encoding: str | None, any_extension: bool
) -> Iterator[tuple[PathLike, str]]:
    """Each file with its name in its folder, unpacked. Other files there, such as videos, are counted."""
    for path in listed(paths):
        require(path != STANDARD_INPUT, "--out needs files or folders, not standard input")
        files, is_folder = find_files(path, encoding), as_path(path).is_dir()
        chosen = [file for file in files if any_extension or not is_folder or extension(file) in _EXTENSIONS]
        require(chosen, f"holds no {', '.join(_EXTENSIONS)} file; for others pass --format", path)
        if others := sorted(set(map(str, files)) - set(map(str, chosen))):
            log.info("%s: %d other files, such as %s, are passed over.", path, len(others), others[0])
        for file in chosen:
            name = os.path.relpath(file, path) if is_folder else as_path(file).name
            yield file, re.sub(r"(?i)\.[gx]z$", "", name)


def read_transcripts(path: PathLike) -> list[str]:
    """The words of a recogniser's output file, without its ids and times."""
    found: list[str] = []

    def keep(texts: list[str]) -> list[str]:
        found.extend(texts)
        return texts

    rewrite_file(path, keep)
    return found
