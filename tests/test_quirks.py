"""What public corpora and real folders do that clean files don't."""

import lzma
import unicodedata

import pytest

import arobert_tf
from arobert_tf import Columns, InputError
from arobert_tf.formats.conll import read_sentences
from arobert_tf.formats.corpus import read_documents
from arobert_tf.formats.files import in_encoding, read_entries

CUES = "1\n00:00:01,000 --> 00:00:02,000\nthank you\n"


def test_german_conll_with_three_columns_or_in_latin_1_with_five(write):
    three = write("train.conll", "Köln O I-LOC\nwächst O O\n")
    five = write("valid.conll", "Köln Köln NE I-NC I-LOC\nwächst wachsen VVFIN I-VC O\n".encode("latin-1"))
    assert read_sentences(in_encoding(five, "latin-1"), Columns()) == read_sentences(three, Columns())
    with pytest.raises(InputError, match=r"valid.conll, line 1: .* --encoding"):
        read_sentences(five, Columns())


@pytest.mark.parametrize("encoding", ["utf-16", "gb18030", "big5"])
def test_other_encodings(write, encoding):
    assert read_entries(in_encoding(write("a.txt", "天氣\r\n好\n".encode(encoding)), encoding)) == [
        "天氣",
        "好",
    ]


@pytest.mark.parametrize("encoding", ["klingon", "base64"])
def test_an_unknown_encoding_is_refused(encoding):
    with pytest.raises(InputError, match=f"--encoding {encoding} is unknown"):
        in_encoding("a.txt", encoding)


def test_vietnamese_is_mined_alike_in_either_normal_form(write):
    pairs = "hypothesis,reference\nchời đẹp,trời đẹp\n"
    forms = [write(f"{form}.csv", unicodedata.normalize(form, pairs)) for form in ("NFC", "NFD")]
    first, second = (arobert_tf.mine(file, language="vi") for file in forms)
    assert first == second and first.tables["initial"] == {("tr", "ch"): 1}


def test_compressed_iwslt_with_clitics_and_an_empty_token(write):
    table = write("a.tsv.xz", lzma.compress(b"i\tO\n'm\tO\n\tCOMMA\nhere\tPERIOD\n"))
    assert "".join(read_documents(table)).split() == ["i", "'m", ",", "here."]


def test_a_title_from_a_spreadsheet_is_no_word(write):
    table = write("a.tsv", "Talks\t\nwell\tCOMMA\nwho\tO\nknows\tQUESTION\n")
    assert "".join(read_documents(table)).split() == ["well,", "who", "knows?"]


def test_a_ctm_in_capitals(english, write):
    ctm = write("a.ctm", "CALL A 0.1 0.2 THANK 1.0\nCALL A 0.3 0.2 YOU 1.0\n")
    assert arobert_tf.punctuate(ctm, model=english) == "CALL A 0.1 0.2 Thank 1.0\nCALL A 0.3 0.2 you. 1.0\n"


def test_a_folder_of_subtitles(english, write, tmp_path):
    for name, content in {"a.srt": CUES, "b/a.SRT": CUES, "a.mp4": b"\0\xff", "bad.vtt": "no cues"}.items():
        write(f"talks/{name}", content)
    talks, out = tmp_path / "talks", tmp_path / "out"
    with pytest.raises(InputError, match=r"bad\.vtt: has no cues"):
        arobert_tf.punctuate_files(talks, out=out, model=english)
    assert not out.exists()
    (talks / "bad.vtt").unlink()
    written = arobert_tf.punctuate_files(talks, out=out, model=english)
    assert written == [out / "a.srt", out / "b/a.SRT"]
    assert {file.read_text() for file in written} == {CUES.replace("thank you", "Thank you.")}
    with pytest.raises(InputError, match="already exists"):
        arobert_tf.punctuate_files(talks, out=out, model=english)
    with pytest.raises(InputError, match="would be replaced"):
        arobert_tf.punctuate_files(talks, out=talks, model=english, overwrite=True)
