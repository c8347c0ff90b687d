"""SRT and WebVTT. Cue text is edited in place, because subtitle libraries rewrite the other fields."""

import re
from itertools import pairwise, zip_longest

from arobert_tf.errors import require
from arobert_tf.formats.transcripts.segments import Restore, Span, numbered_lines, restore_spans, splice

TIMING = re.compile(r"\s*\d+:[\d:.,]+\s*-->\s*\d+:")
_TAG = re.compile(r"<[^<>]*>")
# A voice tag, a label such as `[SPEAKER_01]:` or `ANNA:`, or the dash that opens a line of dialogue.
_SPEAKER = re.compile(
    r"\s*(?:<v[ .](?P<voice>[^>]*)>|(?P<label>\[[^\]]+\]|(?i:speaker)[ _]?\w+|[A-Z]{2,}):\s"
    r"|(?:<i>)?[-–—]\s*(?=\D))"
)


def rewrite(content: str, restore: Restore, source: str) -> str:
    """All cues are one transcript until the speaker changes."""
    cues = _cues(content)
    require(
        cues or content.startswith("WEBVTT"), "has no cues, such as 00:00:01,000 --> 00:00:02,000", source
    )
    repeats = _rolled_lines(content, cues)
    spans = [span for cue in cues for span in cue if span not in repeats]
    texts = dict(zip(spans, restore_spans(content, spans, restore), strict=True))
    for repeat, original in repeats.items():
        line = content[repeat.start : repeat.end]
        texts[repeat] = line.replace(line.strip(), _TAG.sub("", texts[original]).strip())
    return splice(content, texts.items())


def _cues(content: str) -> list[list[Span]]:
    lines = [line for _, line in numbered_lines(content)]
    cues: list[list[Span]] = []
    in_cue, turn, speaker = False, 0, None
    for line, following in zip_longest(lines, lines[1:]):
        if TIMING.match(line[0]):
            cues.append([])
            in_cue = True
        elif not line[0] or (following and TIMING.match(following[0]) and line[0].strip().isdecimal()):
            in_cue = False  # A line of spaces does not end a cue: YouTube puts one inside.
        elif in_cue and line[0].strip():
            start = line.start()
            if opening := _SPEAKER.match(line[0]):
                name = opening["voice"] or opening["label"]
                turn += name is None or name != speaker
                speaker, start = name, start + opening.end()
            cues[-1].append(Span(start, line.end(), turn))
    return cues


def _rolled_lines(content: str, cues: list[list[Span]]) -> dict[Span, Span]:
    """In rolling captions, each line that only shows the last one again, and the line that it shows."""
    repeats = {}
    filled = [cue for cue in cues if cue]
    for before, cue in pairwise(filled):
        shown, again = content[before[-1].start : before[-1].end], content[cue[0].start : cue[0].end]
        if _TAG.sub("", shown).strip() == again.strip():
            repeats[cue[0]] = before[-1]
    # Elsewhere, a line that comes twice was said twice.
    is_rolling = 3 * len(repeats) >= len(filled) and any(len(cue) > 1 and cue[0] in repeats for cue in filled)
    return repeats if is_rolling else {}
