#!/usr/bin/env bash
# Mandarin intents with the bundled tiny ARoBERT.
set -euo pipefail
data=${1:?usage: intent_zh.sh DATA OUT}/zh out=${2:?name an output folder}

arobert mine "$data/asr_pairs" --language zh --out "$out/confusions.json"
arobert train classify "$data/intent_smp/train.jsonl" --valid "$data/intent_smp/valid.jsonl" --encoder arobert_zh \
  --confusions "$out/confusions.json" --noise 0.1 --epochs 30 --learning-rate 2e-3 --out "$out/model"
arobert export "$out/model" --out "$out/export"

echo "Clean:"
arobert evaluate "$out/model" "$data/intent_smp/valid.jsonl"
echo "Simulated mishearings, one word in five:"
arobert evaluate "$out/model" "$data/intent_smp/valid.jsonl" --noise 0.2
