#!/usr/bin/env bash
# English intents from clean labelled text, scored on a recogniser's output.
# A third argument is the noise: 0 gives the same encoder without our additions.
set -euo pipefail
data=${1:?usage: intent_en.sh DATA OUT [NOISE]}/en out=${2:?name an output folder}

# The pairs give counts for single words. Their rows are never joined to the labels.
arobert mine "$data/asr_pairs" --language en --out "$out/confusions.json"
arobert train classify "$data/snips/train.clean.csv" --valid "$data/snips/valid.asr.csv" \
  --encoder sentence-transformers/all-MiniLM-L6-v2 --confusions "$out/confusions.json" --noise "${3:-0.5}" \
  --epochs 4 --out "$out/model"
arobert evaluate "$out/model" "$data/snips/valid.asr.csv" --reference "$data/snips/valid.clean.csv" \
  --report "$out/report.html"
