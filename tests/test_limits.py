"""Each limit of size is reached, and passed, by a process whose memory and processor time are capped."""

import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
GOLDEN = Path(__file__).parent / "golden/v1"
PRELUDE = f"""
import pathlib, resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (6 << 30, 6 << 30))
resource.setrlimit(resource.RLIMIT_CPU, (240, 240))
import pytest
import arobert_tf
GOLDEN = pathlib.Path({str(GOLDEN)!r})

def print_peak():
    # getrusage would count the parent's memory too.
    print(int(pathlib.Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 2**20)

def file(name, lines):
    pathlib.Path(name).write_text("".join(f"{{line}}\\n" for line in lines), encoding="utf-8")
    return name

def refused(message, function, *arguments, **options):
    with pytest.raises(arobert_tf.InputError, match=message):
        function(*arguments, **options)
"""


def capped(script, folder):
    """The peak resident memory in GiB, of a script that has to succeed."""
    report = "\nprint_peak()"
    output = subprocess.check_output([sys.executable, "-c", PRELUDE + script + report], cwd=folder, text=True)
    return [float(line) for line in output.split()]


def test_limits_of_files(tmp_path):
    script = """
from arobert_tf.formats.lexicon import read_lexicon
from arobert_tf.formats.ontology import Ontology
from arobert_tf.formats.tables import read_rows
def mine(heard, said):
    return arobert_tf.mine(file("p.csv", ["hypothesis,reference", f"{heard},{said}"]), language="zh")

assert mine("四" + "点钟" * 49_999, "十" + "点钟" * 49_999).errors == 1
refused("over 100,000 words", mine, "四", "十" * 100_001)
assert mine("四点钟了" + "啊" * 201, "十点钟了" + "好" * 201).tables["word"] == {("十", "四"): 1}

assert len(next(read_rows(file("a.csv", ["text", "a" * 10**7]), ["text"])).cells[0]) == 10**7
table = file("a.csv", ["text,label", "a" * (10**7 + 1) + ",b"])
refused("field limit", list, read_rows(table, ["text", "label"]))

values = lambda count: [file("values.txt", range(count)), file("o.json", ['{"slot": "values.txt"}'])][1]
assert len(Ontology.read(values(10**6)).lexicons[0]) == 10**6
refused("the limit is 1,000,000", Ontology.read, values(10**6 + 1))
refused("over 200 characters", Ontology.read, file("o.csv", ["slot,value", "a," + "b" * 201]))

refused("over 1,000,000 words", read_lexicon, file("lexicon.txt", (f"w{n} a" for n in range(10**6 + 1))))
refused("1 to 100 symbols", read_lexicon, file("lexicon.txt", ["word" + " a" * 101]))
lexicon = file("lexicon.txt", (f"w{n} a s{n}" for n in range(1000)))
refused("the limit is 1,000", arobert_tf.mine, "p.csv", language="fr", lexicon=lexicon)
assert "tensorflow" not in sys.modules
"""
    assert capped(script, tmp_path)[0] < 1.5


def test_limits_of_models(tmp_path):
    script = """
load = lambda name: arobert_tf.load(GOLDEN / name)
long, endless = "今天是晴天 " * 30_000, "a" * 10**6
assert len(load("classify").predict_text([long, endless])) == 2
assert len(load("match").predict_text([long], [long])) == 1
tagger = load("tag")
assert [len(answer["words"]) for answer in tagger.predict_text([long, endless])] == [150_000, 1]

train = lambda task, data: arobert_tf.train(task, data, encoder=GOLDEN / "encoder", out="model")
rows = ["text,label", *(f"a,{n}" for n in range(10_001))]
refused("the limit is 10,000", train, "classify", file("a.csv", rows))
refused("the limit is 500", train, "tag", file("a.conll", (f"a B-{n}" for n in range(501))))
rows = ('{"text": "a", "semantic": [["a", "%d"]]}' % n for n in range(501))
refused("the limit is 500", train, "slots", file("a.jsonl", rows))
refused("over 12 words", arobert_tf.load_punctuator, GOLDEN / "punctuate", ["a " * 13])

from arobert_tf.tasks.match.vectors import Vectors
from arobert_tf.tasks.tag.scoring import carry_over
refused("can be stored", Vectors(lambda text: text, abs, 768).store, map(str, range(2**28 // 768 + 1)))
refused("over 500,000 words", carry_over, ["a"] * 500_001, ["a"], ["O"], "")
"""
    assert capped(script, tmp_path)[0] < 2


def test_preparing_ten_times_the_text_takes_no_more_memory(tmp_path):
    script = """
for lines in (60_000, 600_000):
    text = file("text.txt", ("今天是晴天，现在是四点。" for _ in range(lines)))
    arobert_tf.prepare(text, language="zh", encoder=GOLDEN / "encoder", out=str(lines))
    print_peak()
"""
    small, large, _ = capped(script, tmp_path)
    assert large < 1.15 * small
