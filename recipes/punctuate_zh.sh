#!/usr/bin/env bash
# Chinese punctuation with a tiny CapuBERT from nothing. A third argument names other objectives.
set -euo pipefail
data=${1:?usage: punctuate_zh.sh DATA OUT [OBJECTIVES]}/zh out=${2:?name an output folder}
objectives=${3:-mlm,pmlm,ammlm,capu}
mkdir -p "$out"
head -q -n -200 "$data"/text/*_dialogues.txt > "$out/train.txt"
tail -q -n 200 "$data"/text/*_dialogues.txt > "$out/valid.txt"
cat "$data/text/kdconv_descriptions.txt" "$data/text/wikipedia_cmrc.txt" >> "$out/train.txt"

arobert mine "$data/asr_pairs" --language zh --out "$out/confusions.json"
arobert prepare "$out/train.txt" --language zh --spoken --confusions "$out/confusions.json" --out "$out/records"
arobert pretrain "$out/records" --objectives "$objectives" --steps 1200 --out "$out/encoder"
echo "Pre-trained only:"
arobert evaluate "$out/encoder" "$out/valid.txt"
arobert train punctuate "$out/train.txt" --valid "$out/valid.txt" --encoder "$out/encoder" \
  --epochs 1 --out "$out/model"
echo "Fine-tuned:"
arobert evaluate "$out/model" "$out/valid.txt"
