#!/usr/bin/env bash
# Mandarin intents with a tiny ARoBERT. A third argument names other objectives: `mlm` gives the twin.
set -euo pipefail
data=${1:?usage: intent_zh.sh DATA OUT [OBJECTIVES]}/zh out=${2:?name an output folder}
objectives=${3:-mlm,pmlm,ammlm}

arobert mine "$data/asr_pairs" --language zh --out "$out/confusions.json"
arobert prepare "$data/text" --language zh --encoder google-bert/bert-base-chinese \
  --confusions "$out/confusions.json" --out "$out/records"
arobert pretrain "$out/records" --size tiny --objectives "$objectives" --steps 6000 --out "$out/encoder"
arobert train classify "$data/intent_smp/train.jsonl" --valid "$data/intent_smp/valid.jsonl" \
  --encoder "$out/encoder" --noise 0.1 --epochs 20 --learning-rate 2e-3 --out "$out/model"
arobert export "$out/model" --out "$out/export"

echo "Clean:"
arobert evaluate "$out/model" "$data/intent_smp/valid.jsonl"
echo "Simulated mishearings, one word in five:"
arobert evaluate "$out/model" "$data/intent_smp/valid.jsonl" --noise 0.2
