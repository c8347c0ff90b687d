"""Whatever a file holds, a reader gives a result or an `InputError`."""

import os
from contextlib import suppress

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from arobert_tf import Columns, Confusions, InputError
from arobert_tf.formats.conll import read_sentences, read_texts
from arobert_tf.formats.corpus import read_documents
from arobert_tf.formats.ontology import Ontology
from arobert_tf.formats.pairs import join_by_id
from arobert_tf.formats.tables import read_requests, read_rows
from arobert_tf.formats.transcripts import rewrite_file
from arobert_tf.formats.utterances import read_utterances


def unchanged(path):
    content = rewrite_file(path, lambda texts: [text + "." * bool(text.strip()) for text in texts])
    content.encode()
    if path.suffix != ".json":
        assert content.replace(".", "") == path.read_bytes().decode().replace(".", "")


# Each reader's name for the file, a valid file to start from, and the call.
READERS = {
    "table": (
        "a.csv",
        'text,label\n"a, b",x\nc,y\n',
        lambda path: read_rows(path, ["text", "label"], optional="z"),
    ),
    "numbered": ("a.txt", "a\tx\nb\ty\n", lambda path: read_rows(path, ["1", "2"])),
    "json rows": ("a.json", '[{"text": "a", "label": 1}]', lambda path: read_rows(path, ["text", "label"])),
    "requests": ("a.jsonl", '{"text": "a", "candidates": ["b"]}\n', read_requests),
    "conll": (
        "a.conll",
        "word tag\nAda B-PER\nran O\n\nOk O\n",
        lambda path: read_sentences(path, Columns()),
    ),
    "conllu": (
        "a.txt",
        "1-2\ta" + "\t_" * 8 + "\n1\ta\t_\tX" + "\t_" * 6,
        lambda path: read_texts(path, Columns()),
    ),
    "words": ("a.tsv", "well\tCOMMA\nwho\tO\nknows\tQUESTION\n", read_documents),
    "utterances": (
        "a.json",
        '[{"utterances": [{"text": "a", "semantic": [["b", "c", "d"]]}]}]',
        lambda path: read_utterances(path, Columns()),
    ),
    "ontology": ("a.json", '{"slots": {"a": ["b", 1], "c": "a.json"}}', lambda path: [Ontology.read(path)]),
    "lexicon": (
        "a.txt",
        "重 chong2\n行 háng\n",
        lambda path: Confusions("zh").with_sounds(path, None).phonetics.parts(),
    ),
    "ids": ("a.txt", "u1 a b\nu2 c (u3)\n", lambda path: join_by_id([path], [path])),
    "srt": (
        "a.srt",
        "1\n00:00:01,000 --> 00:00:02,000\n- a\nb\n\n2\n00:00:02,000 --> 00:00:03,000\nb\nc\n",
        unchanged,
    ),
    "ctm": ("a.ctm", "f A 0.1 0.2 go 0.9\n", unchanged),
    "tsv": ("a.tsv", 'start\ttext\n1\t"a b"\n', unchanged),
    "whisper": (
        "a.json",
        '{"text": "a b", "segments": [{"text": "a b", "words": [{"word": "a"}]}]}',
        unchanged,
    ),
}
PARTS = [
    *"\n\r\t ,;|\"'[]{}():#-.01aO_/\\",
    "\ufeff",
    "\u2028",
    "\u0301",
    "²",
    "١",
    "null",
    "[]",
    "{}",
    "\\ud800",
    "\\u0000",
    "é",
    "字",
]
EDITS = st.lists(
    st.tuples(st.integers(0, 120), st.integers(0, 40), st.lists(st.sampled_from(PARTS), max_size=3)),
    max_size=4,
)


@pytest.mark.parametrize("reader", READERS)
@settings(max_examples=int(os.environ.get("FUZZ_EXAMPLES", 60)))
@given(edits=EDITS)
@example(edits=[])
def test_edited_files(write, reader, edits):
    name, content, read = READERS[reader]
    for place, cut, parts in edits:
        place %= len(content) + 1
        content = content[:place] + "".join(parts) + content[place + cut**2 // 40 :]
    with suppress(*[InputError] * bool(edits)):
        list(read(write(name, content)) or ())


@pytest.mark.parametrize(
    ("reader", "content", "message"),
    [
        ("ontology", r'{"a": "\u0000"}', "names no file"),
        ("ontology", r'{"a": "\ud800"}', "names no file"),
        ("whisper", r'{"text": "é", "id": "\ud800"}', "half of a surrogate pair"),
    ],
)
def test_what_fuzzing_found(write, reader, content, message):
    name, _, read = READERS[reader]
    with pytest.raises(InputError, match=message):
        read(write(name, content))
