#!/usr/bin/env bash
# Slots in CATSLU's map domain: a base model at OUT/model, and a tiny one that it teaches at OUT/student.
set -euo pipefail
data=${1:?usage: slots_catslu.sh DATA OUT}/zh/catslu_map out=${2:?name an output folder}
arobert mine "$1/zh/asr_pairs/catslu.tsv" --language zh --out "$out/confusions.json"
arobert train slots "$data/train.json" --valid "$data/valid.json" --ontology "$data/ontology.json" \
  --encoder google-bert/bert-base-chinese --confusions "$out/confusions.json" \
  --noise 0.03 --epochs 4 --learning-rate 8e-5 --out "$out/model"
arobert evaluate "$out/model" "$data/valid.json"

arobert distill "$out/model" "$data/train.json" --valid "$data/valid.json" --encoder arobert_zh \
  --noise 0.03 --epochs 20 --out "$out/student"
arobert evaluate "$out/student" "$data/valid.json"
