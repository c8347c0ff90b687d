#!/usr/bin/env bash
# How relevant a page title is to a search query, in three grades. Further arguments go to `train`.
set -euo pipefail
data=${1:?usage: match_qbqtc.sh DATA OUT [OPTION...]}/zh/match_qbqtc out=${2:?name an output folder}
columns=(--text-column query --pair-column title)
arobert train match "$data/train.jsonl" --valid "$data/valid.jsonl" "${columns[@]}" \
  --encoder arobert_zh --epochs 2 --batch-size 32 "${@:3}" --out "$out/model"
arobert evaluate "$out/model" "$data/valid.jsonl" "${columns[@]}"
