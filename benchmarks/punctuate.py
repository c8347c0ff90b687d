"""Raw English text in, a label for each word out, with 12 layers of 384 in float32."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from worker import Jobs, Setup


def _jobs(restore: Callable[[list[str]], object], data: Path) -> Jobs:
    rows = (data / "en/iwslt/dev2012.tsv").read_text(encoding="utf-8").splitlines()
    words = [row.partition("\t")[0] for row in rows[100_000:105_000]]
    inputs = {
        "12 words": [" ".join(words[:12])],
        "100 utterances": [" ".join(words[20 * row :][: 5 + row % 16]) for row in range(100)],
        "5,000 words": [" ".join(words)],
    }
    return {case: partial(restore, texts) for case, texts in inputs.items()}


def ours(setup: Setup) -> Jobs:
    """The bundled model, through to the restored text."""
    import arobert_tf

    return _jobs(arobert_tf.load_punctuator().predict_text, setup.data)


def transformers(setup: Setup) -> Jobs:
    """The encoder that ours started from, with an untrained head and our windows. It writes no text."""
    from transformers import AutoModelForTokenClassification, AutoTokenizer, pipeline

    name = "sentence-transformers/all-MiniLM-L12-v2"
    tag = pipeline(
        "token-classification",
        AutoModelForTokenClassification.from_pretrained(name, num_labels=15),
        tokenizer=AutoTokenizer.from_pretrained(name, model_max_length=128),
        aggregation_strategy="first",
        stride=30,
    )
    return _jobs(lambda texts: tag(sorted(texts, key=len), batch_size=16), setup.data)
