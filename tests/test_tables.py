import gzip
import lzma

import pytest

from arobert_tf import InputError
from arobert_tf.formats.corpus import DOCUMENT_CHARACTERS, read_documents
from arobert_tf.formats.files import find_files, read_lines
from arobert_tf.formats.outputs import atomic_output
from arobert_tf.formats.tables import read_rows

CLEAN = "text\tlabel\n打开 灯\t007\nsay no\tNA\n"


def cells(path, names=("text", "label"), **options):
    return [row.cells for row in read_rows(path, names, **options)]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.tsv", CLEAN),
        ("a.TSV.gz", gzip.compress(CLEAN.encode())),
        ("a.tsv.xz", lzma.compress(CLEAN.encode())),
        ("a.csv", '\ufefftext,label\r\n"打开 灯",007\r\n,\r\n\r\nsay no,NA'),
        ("a.csv", "My export;;\n\n Label ;id;TEXT\n007;1;打开 灯\nNA;2;say no\n"),
        ("a.csv", CLEAN.replace("\n", "\r")),
        ("a.txt", CLEAN),
        ("a.jsonl", '{"text": "打开 灯", "label": "007"}\n\n{"Label": "NA", "text": "say no", "x": []}\n'),
        ("a.json", '[{"text": "打开 灯", "label": "007"},\n{"text": "say no", "label": "NA"}]'),
    ],
)
def test_every_form_gives_the_clean_rows(write, name, content):
    assert cells(write(name, content)) == [("打开 灯", "007"), ("say no", "NA")]


def test_numbers_stay_as_typed(write):
    path = write("a.jsonl", '{"text": "", "label": 1.50}\n{"text": "b", "label": true}\n')
    assert cells(path) == [("", "1.50"), ("b", "true")]


def test_a_stray_quote_in_tsv_swallows_nothing(write):
    assert cells(write("a.tsv", 'text\tlabel\n"open\ta\nclose"\tb\n')) == [('"open', "a"), ('close"', "b")]


def test_numbered_columns_need_no_header(write):
    assert cells(write("a.tsv", "x, y\t1\nz\t2\n"), ("1", "2")) == [("x, y", "1"), ("z", "2")]


def test_plain_text_keeps_empty_lines(write):
    path = write("a.txt", "text, please\n\nb\u2028c\n")
    assert cells(path, ["text"], plain_text=True) == [("text, please",), ("",), ("b\u2028c",)]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "text,label\na,b\nc,d,e\n", "a.csv, line 3: has 3 cells"),
        ("a.csv", 'text,label\na,b\n"c,d\ne,f\n', "a.csv, line 3: is not valid CSV"),
        ("a.csv", "text,intent\na,b\n", "line 1: has no 'label' field"),
        ("a.csv", "text,label,Label,label\na,b,c,d\n", "more than one 'label'"),
        ("a.jsonl", '{"text": "a", "label": "b"}\n{"text": \n', "a.jsonl, line 2: is not valid JSON"),
        ("a.jsonl", '{"text": "a", "label": ["b"]}\n', "line 1: expected text or a number"),
        ("a.tsv", b"text\tlabel\n" + b"a\tb\n" * 30_000 + "灯\tb".encode("gbk"), "line 30002: is not UTF-8"),
        ("a.tsv.gz", gzip.compress(CLEAN.encode())[:-9], "a.tsv.gz: is damaged"),
    ],
    ids=range(8),
)
def test_bad_tables_name_the_line_and_cause(write, name, content, message):
    with pytest.raises(InputError, match=message):
        cells(write(name, content))


def test_lines_are_whole_across_reads(write):
    lines = ["é" * 32_767 + "a\r\n", "b" * 200_000 + "\n", "c"]
    assert list(read_lines(write("a.txt", "".join(lines)))) == lines


def test_folders_and_globs(write, tmp_path):
    a, b, _ = write("d[1]/a.txt", ""), write("d[1]/e/b.txt", ""), write("d[1]/.hidden", "")
    assert find_files(tmp_path / "d[1]") == find_files(f"{tmp_path}/**/*.txt") == [str(a), str(b)]
    with pytest.raises(InputError, match="no such file"):
        find_files(tmp_path / "*.csv")


def test_a_word_table_reads_as_text(write):
    path = write("a.tsv", "word\tmark\nmr.\tO\nli\tCOMMA\n\tO\nwhy\tquestion\n\nno\t!\n")
    assert "".join(read_documents(path)).split() == ["mr", "li,", "why?", "no!"]
    with pytest.raises(InputError, match="line 3: 'DASH'"):
        list(read_documents(write("b.tsv", "a\tO\nb\tO\nc\tDASH\n")))


def test_one_huge_line_is_cut_between_words(write):
    text = "seven letters " * 50_000
    documents = list(read_documents(write("a.txt", text)))
    assert "".join(documents) == text
    assert all(len(document) <= 2 * DOCUMENT_CHARACTERS and document.endswith(" ") for document in documents)


def test_a_failed_write_leaves_what_was_there(write, tmp_path):
    old = write("model/model.json", "old")
    with (
        pytest.raises(InputError, match="model: could not be written: No space"),
        atomic_output(old.parent, True, "model.json") as draft,
    ):
        (draft / "model.json").write_text("new")
        raise OSError(28, "No space left on device")
    assert old.read_text() == "old"
    assert [path.name for path in tmp_path.iterdir()] == ["model"]


def test_overwrite_never_replaces_a_folder_that_is_not_ours(write):
    thesis = write("documents/thesis.txt", "mine")
    with (
        pytest.raises(InputError, match="not what this command writes"),
        atomic_output(thesis.parent, True, "m"),
    ):
        pass
    assert thesis.exists()
