#!/usr/bin/env bash
# The bundled tiny Mandarin ARoBERT. It trains on open data only.
set -euo pipefail
data=${1:?usage: arobert_zh.sh DATA OUT}/zh out=${2:?name an output folder}
arobert mine "$data/asr_pairs/aishell.tsv" --language zh --out "$out/confusions.json"
arobert prepare "$data/text" --language zh --encoder google-bert/bert-base-chinese \
  --confusions "$out/confusions.json" --out "$out/records"
arobert pretrain "$out/records" --size tiny --steps 6000 --compact --out "$out/model"
