"""Time slot linking at two sizes of ontology: python benchmarks/linking.py DATA MODEL

The place names are filled up with made-up ones, each the start of one real name and the end of
another, so that they crowd the real ones as a national gazetteer would.
"""

import json
import random
import statistics
import sys
import time
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import tensorflow as tf

import arobert_tf
from arobert_tf.formats.ontology import Ontology
from arobert_tf.tasks.base import traced
from arobert_tf.tasks.slots.decoding import span_items


def grown(ontology: Ontology, size: int) -> dict[str, list[str] | str]:
    real, generator = max(ontology.lexicons, key=len), random.Random(0)
    names = dict.fromkeys(real)
    while len(names) < size:
        start, end = generator.sample(real, 2)
        names[start[: generator.randint(2, 5)] + end[-generator.randint(2, 5) :]] = None
    Path("places.txt").write_text("\n".join(names), encoding="utf-8")
    lists = {slot: ontology.lexicons[number] for slot, number in ontology.slots.items()}
    return {slot: "places.txt" if values is real else values for slot, values in lists.items()}


def milliseconds(function, arguments) -> str:
    function(*arguments[0])
    times = []
    for each in arguments:
        start = time.perf_counter()
        function(*each)
        times.append(1000 * (time.perf_counter() - start))
    return f"median {statistics.median(times):.1f} ms, 99th {statistics.quantiles(times, n=100)[98]:.1f} ms"


def measure(model, valid: Path) -> None:
    texts = [(tf.constant([text]),) for text in model.read_unlabelled([valid], arobert_tf.Columns())[0]]
    tag, types = traced(lambda text: model.tag(text)[:2]), model.types
    tagged = [tag(*text) for text in texts]
    specs = tf.nest.map_structure(lambda t: tf.TensorSpec([None, *t.shape[1:]], t.dtype), tagged[0])
    link = traced(
        lambda words, tagging: span_items(words, tagging, types, model.ontology, model.linker), *specs
    )
    print("  linking:", milliseconds(link, tagged))
    print("  whole answer:", milliseconds(model.serve, texts))
    print(f"  F1 {100 * arobert_tf.evaluate(model, valid)['f1']:.1f}")


def main(data: str, name: str) -> None:
    folder, model = Path(data, "zh/catslu_map").resolve(), arobert_tf.load(name)
    ontology = Ontology.read(folder / "ontology.json")
    with TemporaryDirectory() as scratch, chdir(scratch):
        for size in (5000, 100_000):
            Path("ontology.json").write_text(json.dumps(grown(ontology, size)), encoding="utf-8")
            start = time.perf_counter()
            model.use_ontology("ontology.json")
            model.predict_text("导航")
            print(f"{size:,} values, ready in {time.perf_counter() - start:.1f} s")
            measure(model, folder / "valid.json")


if __name__ == "__main__":
    main(*sys.argv[1:])
