"""File formats, with a stand-in for the model that shows where each transcript starts and ends."""

import json
import re

import pytest

from arobert_tf import InputError
from arobert_tf.formats.transcripts import rewrite_file


def one_sentence_each(texts):
    capitalised = (
        re.sub(r"(?<![<\w])[a-z]", lambda letter: letter[0].upper(), text, count=1) for text in texts
    )
    return [re.sub(r"(\w)((?:</\w>|\s)*)$", r"\1.\2", text) for text in capitalised]


def cues(*texts, separator=","):
    timing = "00:00:0{0}{2}000 --> 00:00:0{1}{2}000"
    return "\n".join(
        f"{n}\n{timing.format(n, n + 1, separator)}\n{text}\n" for n, text in enumerate(texts, 1)
    )


def youtube(first, second):
    timed = first.replace(" ", "<00:00:01.500><c> ") + "</c>"
    shown = [f" \n{timed}", f"{first}\n ", f"{first}\n{second}"]
    return "WEBVTT\nKind: captions\n\nNOTE leave this\n\n" + cues(*shown, separator=".")


CASES = {
    "lines.txt": ("\ufeffgo on\r\n\r\n  it is  ok \r\nend", "\ufeffGo on.\r\n\r\n  It is  ok. \r\nEnd."),
    "numbers.txt": ("2 eggs\n3 figs\n", "2 Eggs.\n3 Figs.\n"),
    "one.txt": ("mp3 files\n", "Mp3 files.\n"),
    "text": ("utt1 go on \nutt2\nspk_b\tstop\n", "utt1 Go on. \nutt2\nspk_b\tStop.\n"),
    "a.ctm": (
        ";; note\nf A 0.1 0.2 go 0.9\nf A 0.3 0.2 on 1.00\nf B 0.5 0.2 yes\n",
        ";; note\nf A 0.1 0.2 Go 0.9\nf A 0.3 0.2 on. 1.00\nf B 0.5 0.2 Yes.\n",
    ),
    "a.tsv": ("start\tend\ttext\n0\t5\tgo\n5\t9\ton\n", "start\tend\ttext\n0\t5\tGo\n5\t9\ton.\n"),
    "a.srt": (
        cues("the ferry", "leaves\nat", "<i>noon</i>"),
        cues("The ferry", "leaves\nat", "<i>noon.</i>"),
    ),
    "crlf.srt": (cues("no", "no").replace("\n", "\r\n"), cues("No", "no.").replace("\n", "\r\n")),
    "dashes.srt": (cues("- ready\n- not", "yet"), cues("- Ready.\n- Not", "yet.")),
    "voices.vtt": (
        "WEBVTT\n\n" + cues("<v ann>are you", "<v ann>there", "<v bo>yes", separator="."),
        "WEBVTT\n\n" + cues("<v ann>Are you", "<v ann>there.", "<v bo>Yes.", separator="."),
    ),
    "rolling.vtt": (youtube("the ferry", "leaves"), youtube("The ferry", "leaves.")),
}


def whisper(one, two, three):
    words = [{"word": f" {one}", "start": 0.1}, {"word": " well"}, {"word": f"-{two}", "probability": 0.5}]
    segments = [
        {
            "id": 0,
            "start": 0.0,
            "text": f" {one} well-{two}",
            "tokens": [1, 2],
            "words": words,
            "speaker": "a",
        },
        {"id": 1, "start": 2.0, "text": f" {three}", "speaker": "b"},
    ]
    return json.dumps(
        {"text": f" {one} well-{two} {three}", "segments": segments, "language": "en"}, indent=2
    )


def vosk(*utterances):
    results = (
        {"result": [{"conf": 1.0, "word": word} for word in text.split()], "text": text}
        for text in utterances
    )
    return "".join(json.dumps(result, ensure_ascii=False) + "\n" for result in results)


CASES |= {
    "whisper.json": (whisper("café", "known", "yes"), whisper("Café", "known.", "Yes.")),
    "vosk.json": (vosk("wifi 设置", "", "然后 重启"), vosk("Wifi 设置", "", "然后 重启.")),
    "rows.jsonl": ('{"text": "a b"}\n{"text": "c"}\n', '{"text": "A b."}\n{"text": "C."}\n'),
}


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize("named", [True, False], ids=["by extension", "by content"])
def test_only_the_words_change(write, name, named):
    before, after = CASES[name]
    assert rewrite_file(write(name if named else "unnamed", before), one_sentence_each) == after


def test_format_overrides_detection(write):
    assert rewrite_file(write("a", "ann go\nbo stop"), one_sentence_each, "kaldi") == "ann Go.\nbo Stop."


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.ctm", "f A 0.1 0.2 go\nf A on\n", "a.ctm, line 2: is not a CTM row"),
        ("a.json", '{"text": "a"}\n{"text": }', "a.json, line 2: is not valid JSON"),
        ("a.json", '{"name": "a"}', "has no text"),
        ("a.srt", "just words", "has no cues"),
        ("a.csv", "text\na", "`arobert predict` reads those"),
    ],
)
def test_bad_files_name_the_cause(write, name, content, message):
    with pytest.raises(InputError, match=message):
        rewrite_file(write(name, content), one_sentence_each)
