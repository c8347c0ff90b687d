"""CATSLU's slots: our tiny model's whole answer, beside bert-base-chinese's encoder alone in int8.

`recipes/slots_catslu.sh` shows that the two sizes are equally accurate. The peer's time does not depend
on its weights, so it is not fine-tuned here, and it is charged nothing for tagging and linking.
"""

import json
import sys
from collections.abc import Callable
from typing import Any

from onnx_models import in_sorted_batches, on_onnx_runtime
from shared import CHINESE_BERT
from worker import Jobs, Setup


def _jobs(setup: Setup, answer: Callable[[list[str]], Any]) -> Jobs:
    dialogues = json.loads((setup.data / "zh/catslu_map/valid.json").read_text(encoding="utf-8"))
    texts = [utterance["asr_1best"] for dialogue in dialogues for utterance in dialogue["utterances"]]
    return {f"{len(texts)} queries": lambda: answer(texts)}


def ours(setup: Setup) -> Jobs:
    import arobert_tf

    folder = setup.data / "zh/catslu_map"
    options = {"valid": folder / "valid.json", "ontology": folder / "ontology.json", "noise": 0.03}
    model = arobert_tf.train(
        "slots", folder / "train.json", encoder="arobert_zh", out=setup.scratch / "model", **options
    )
    print(
        "Ours: F1 {f1:.2%}, accuracy {accuracy:.2%}".format(
            **arobert_tf.evaluate(model, folder / "valid.json")
        ),
        file=sys.stderr,
    )
    return _jobs(setup, model.predict_text)


def onnx_int8(setup: Setup) -> Jobs:
    import torch
    from transformers import AutoTokenizer, BertModel

    class States(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.bert = BertModel.from_pretrained(CHINESE_BERT, add_pooling_layer=False)

        def forward(self, input_ids: Any, attention_mask: Any) -> Any:
            return self.bert(input_ids, attention_mask).last_hidden_state

    run, tokenizer = (
        on_onnx_runtime(States(), setup.scratch, int8=True),
        AutoTokenizer.from_pretrained(CHINESE_BERT),
    )
    return _jobs(setup, lambda texts: in_sorted_batches(run, tokenizer.backend_tokenizer, texts))
