import pytest
from hypothesis import given
from hypothesis import strategies as st
from seqeval.metrics import accuracy_score, classification_report
from seqeval.metrics.sequence_labeling import get_entities

from arobert_tf import Columns, InputError
from arobert_tf.formats.conll import read_texts
from arobert_tf.formats.spans import find_spans
from arobert_tf.tasks.data import DataOptions
from arobert_tf.tasks.tag.data import read_tagged
from arobert_tf.tasks.tag.scoring import carry_over, tag_metrics

CLEAN = "Ada NNP I-NP I-PER\nsaw VBD I-VP O\nOslo NNP I-NP I-LOC\n\n# SYM O O\n1 CD I-NP O\n"
CONLLU = """# sent_id = 1
# a remark
1-2\tzum\t_\t_\t_\t_\t_\t_\t_\t_
1\tzu\tzu\tADP\tAPPR\t_\t0\troot\t_\t_
2\tdem\tder\tDET\tART\t_\t1\tdet\t_\t_
2.1\tging\t_\tVERB\t_\t_\t_\t_\t_\t_
3\tHà Nội\t_\tPROPN\tNE\t_\t1\tobj\t_\t_
"""
TAGS = st.sampled_from(["O", *(f"{prefix}-{kind}" for prefix in "BIES" for kind in ("A", "B-C"))])


def read(path, label="label", **options):
    return read_tagged([path], DataOptions(columns=Columns(label=label), **options))


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace(" ", "\t"),
        CLEAN.replace(" ", "   ").replace("\n", " \r\n"),
        "\ufeff-DOCSTART- -X- O O\n\n\n" + CLEAN + "\n\n",
        "My export\nWord POS Chunk Tag\n" + CLEAN,
        "0\tAda\tS-PER\n1\tsaw\tO\n2\tOslo\tU-LOC\n\t\t\n0\t#\tO\n1\t1\tO",
        "B-PER\tAda\tseen\nO\tsaw\tseen\nB-LOC\tOslo\tseen\n\nO\t#\tseen\nO\t1\tseen\n",
        '"Ada"\t"B-PER"\nsaw O\nOslo\tB-LOC\n\n#\tO\n1\tO\n',
        "Tag;Note;Word\nB-PER;a;Ada\nO;;saw\nB-LOC;;Oslo\n;;\nO;;#\nO;;1\n",
        "# id = 7\nAda B-PER\nsaw O\nOslo B-LOC\n\n# O\n1 O\n",
    ],
)
def test_layouts_give_the_same_sentences(write, content):
    data = read(write("a.conll", content))
    assert data.texts == ["Ada saw Oslo", "# 1"]
    assert data.tags == [["B-PER", "O", "B-LOC"], ["O", "O"]]


def test_columns_by_name_and_number(write):
    path = write("a.conll", CLEAN)
    assert read(path, "POS").tags[0] == read(path, "2").tags[0] == ["NNP", "VBD", "NNP"]
    assert read(path, "chunk").tags[0] == ["B-NP", "B-VP", "B-NP"]


def test_conllu_words_may_hold_spaces(write):
    data = read(write("a.conllu", CONLLU))
    assert (data.tokens, data.has_spans) == ([["zu", "dem", "Hà Nội"]], False)
    assert data.word_tags() == ["ADP", "DET", "PROPN", "PROPN"]
    assert read(write("a.conllu", CONLLU), "xpos").tags == [["APPR", "ART", "NE"]]


def test_spoken_form_keeps_neighbouring_names_apart(write):
    content = 'Oslo I-LOC\n, O\nNorway I-LOC\n" B-ORG\nA I-ORG\n& I-ORG\nB I-ORG\n\n. O\n\n北京 B-LOC\n'
    data = read(write("a.conll", content), spoken=True)
    assert data.texts == ["oslo norway a b", "北京"]
    assert data.word_tags() == ["B-LOC", "B-LOC", "B-ORG", "I-ORG", "B-LOC", "I-LOC"]


def test_texts_come_without_tags_whatever_the_file_is_called(write):
    assert read_texts(write("eng.train", CLEAN), Columns()) == ["Ada saw Oslo", "# 1"]
    assert read_texts(write("a.conll", "Ada\nsaw\n\nit\n"), Columns()) == ["Ada saw", "it"]
    assert read_texts(write("a.txt", "Ada saw\nit O\n"), Columns()) == ["Ada saw", "it O"]


@pytest.mark.parametrize(
    ("content", "label", "message"),
    [
        ("a O\nb\nc B-X\n", "label", "line 2: has 1 columns where most lines have 2"),
        ("a B-X\nb I-X\nc X\n", "label", "line 3: the tag 'X' is not O"),
        ("My export\na\tO\nb\tO\n", "label", "line 1: has 1 columns"),
        ("a\nb\n", "label", "needs a word and a tag"),
        ("a O\n", "pos", "has no pos column"),
        ("a O\n", "3", "none is number 3"),
        ("a O\n", "lemma", "has no column 'lemma'"),
        ("\n\n", "label", "has no sentences"),
        (CONLLU.replace("ADP", "_"), "label", "line 4: 'zu' has no tag in column 4"),
    ],
)
def test_bad_files_are_refused(write, content, label, message):
    with pytest.raises(InputError, match=f"a.conll.*{message}"):
        read(write("a.conll", content), label)


@given(st.lists(st.lists(st.tuples(TAGS, TAGS), min_size=1, max_size=8), min_size=1, max_size=5))
def test_spans_and_metrics_equal_seqevals(sentences):
    true, predicted = ([[pair[side] for pair in sentence] for sentence in sentences] for side in (0, 1))
    true[0][0] = "B-A"  # seqeval reports nothing without a span.
    assert [(kind, start, end - 1) for kind, start, end in find_spans(true[0])] == get_entities(true[0])
    ours = tag_metrics(true, predicted, has_spans=True)
    theirs = classification_report(true, predicted, output_dict=True, zero_division=0)
    assert ours["accuracy"] == pytest.approx(accuracy_score(true, predicted))
    for name, scores in {**ours["types"], "micro avg": ours}.items():
        expected = [theirs[name][key] for key in ("precision", "recall", "f1-score")]
        assert [scores[key] for key in ("precision", "recall", "f1")] == pytest.approx(expected)


def test_only_words_heard_right_keep_their_tags():
    said = ["We", "met", "Ada", "Lovelace,", "in", "New", "York", "today"]
    heard = ["uh", "we", "met", "ada", "loveless", "in", "york", "today"]
    tags = ["B-X", "O", "O", "B-PER", "I-PER", "O", "B-LOC", "B-DAY"]
    carried, error_rate, _ = carry_over(said, heard, tags, "")
    assert carried == ["O", "O", "B-PER", "O", "O", "O", "B-LOC", "B-DAY"]
    assert error_rate == 3 / 8
