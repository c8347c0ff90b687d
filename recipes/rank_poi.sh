#!/usr/bin/env bash
# Rank place names against misheard queries, with a tiny model. Further arguments go to `train`.
set -euo pipefail
data=${1:?usage: rank_poi.sh DATA OUT [OPTION...]}/zh out=${2:?name an output folder}
arobert mine "$data/asr_pairs/catslu.tsv" --language zh --out "$out/confusions.json"
shift 2
[ $# -gt 0 ] || set -- --practice "$data/text"
arobert train match "$data/rank_poi/train.jsonl" --valid "$data/rank_poi/valid.jsonl" \
  --encoder arobert_zh --confusions "$out/confusions.json" --epochs 2 "$@" --out "$out/model"
arobert evaluate "$out/model" "$data/rank_poi/valid.jsonl"
