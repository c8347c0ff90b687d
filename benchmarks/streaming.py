"""What streaming costs the bundled model in F1: python benchmarks/streaming.py VALID [WORDS]

The words arrive one at a time, which gives each the least look-ahead.
"""

import sys

import numpy as np
import tensorflow as tf

import arobert_tf
from arobert_tf.formats.capu import LOOKAHEAD
from arobert_tf.formats.corpus import read_documents
from arobert_tf.layers.spoken import Transcripts, mark_ids, spoken_form
from arobert_tf.tasks.punctuate.scoring import mark_metrics


def main(valid: str, count: str = "5000") -> None:
    model = arobert_tf.load_punctuator()

    def marks(text: str) -> np.ndarray:
        return mark_ids(Transcripts.split(tf.constant([text])), model.scheme)[0].numpy()

    written = "".join(read_documents(valid))
    spoken = spoken_form(Transcripts.split(tf.constant([written])).words[: int(count)])
    words = [word.decode() + " " for word in spoken.numpy()]
    restored = {
        "whole": model.predict_text("".join(words))[0]["text"],
        f"look-ahead {LOOKAHEAD}": "".join(arobert_tf.punctuate_stream(words, model=model)),
    }
    for name, text in restored.items():
        print(f"{name}: F1 {mark_metrics(model.scheme, marks(written)[: len(words)], marks(text))['f1']:.2%}")


if __name__ == "__main__":
    main(*sys.argv[1:])
