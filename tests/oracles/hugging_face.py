"""Write `hugging_face/`: a small random checkpoint of each kind, with transformers' ids and outputs.

Run it in an environment of its own:

    pip install -r benchmarks/peers/torch.txt && python tests/oracles/hugging_face.py
"""

import io
import json
from pathlib import Path

import sentencepiece
import tokenizers
import torch
import transformers as hf

TEXTS = [
    "We'll take the 8:15 ferry, won't we? It's $12.50 (u.s.) a head!",
    "Die Straße ist größer; crème brûlée à São Paulo",
    "明 天 有 雨 tiếng Việt 😀 ＱＱ unphotographable",
    "a",
]
# The last text and a half are left out, so that some characters are unknown.
CORPUS = [*TEXTS[:2], "明 天 有 tiếng Việt photograph table"] * 5
SHAPE = {"hidden_size": 8, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 12}


def wordpiece(folder, lowercase):
    trained = tokenizers.BertWordPieceTokenizer(lowercase=lowercase)
    trained.train_from_iterator([*CORPUS, "A"], vocab_size=150)
    trained.save_model(str(folder))
    (folder / "tokenizer_config.json").write_text(json.dumps({"do_lower_case": lowercase}))
    return hf.BertTokenizer.from_pretrained(folder)


def byte_pairs(folder):
    trained = tokenizers.ByteLevelBPETokenizer(add_prefix_space=True)
    trained.train_from_iterator(
        CORPUS, vocab_size=330, special_tokens=["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
    )
    trained.save_model(str(folder))
    return hf.RobertaTokenizer.from_pretrained(folder, add_prefix_space=True)


def unigram(folder):
    model, rules = io.BytesIO(), Path("rules.tsv")
    rules.write_text("FF31\t51\n")  # Ｑ to Q. The usual rules would take 240 kB.
    options = {"vocab_size": 70, "hard_vocab_limit": False, "normalization_rule_tsv": str(rules)}
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter([*CORPUS, "Q"]), model_writer=model, **options
    )
    rules.unlink()
    (folder / "sentencepiece.bpe.model").write_bytes(model.getvalue())
    return hf.XLMRobertaTokenizer.from_pretrained(folder)


ROBERTA = {**SHAPE, "type_vocab_size": 1, "layer_norm_eps": 1e-5}
KINDS = {
    "bert": (lambda folder: wordpiece(folder, True), SHAPE),
    "distilbert": (
        lambda folder: wordpiece(folder, False),
        {"dim": 8, "n_layers": 2, "n_heads": 2, "hidden_dim": 12},
    ),
    "roberta": (byte_pairs, ROBERTA),
    "xlm-roberta": (unigram, ROBERTA),
}

for kind, (make_tokenizer, shape) in KINDS.items():
    folder = Path(__file__).with_suffix("") / kind
    folder.mkdir(parents=True, exist_ok=True)
    tokenizer = make_tokenizer(folder)
    config = hf.AutoConfig.for_model(kind, vocab_size=len(tokenizer), max_position_embeddings=66, **shape)
    torch.manual_seed(0)
    model = hf.AutoModelForMaskedLM.from_config(config).eval()
    for parameter in model.parameters():
        torch.nn.init.normal_(parameter, std=0.5)
    model.save_pretrained(folder)
    answers = []
    for text in TEXTS:
        ids = tokenizer(text.split(), is_split_into_words=True)["input_ids"]
        with torch.no_grad():
            outputs = model(torch.tensor([ids]), output_hidden_states=True)
        states, logits = outputs.hidden_states[-1][0], outputs.logits[0, 1, :40]
        rounded = {
            name: x.double().round(decimals=6).tolist()
            for name, x in (("states", states), ("logits", logits))
        }
        answers.append({"text": text, "ids": ids, **rounded})
    (folder / "answers.json").write_text(json.dumps(answers, ensure_ascii=False) + "\n")
