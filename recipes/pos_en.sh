#!/usr/bin/env bash
# Parts of speech in spoken-form English: one epoch of a small encoder.
set -euo pipefail
data=${1:?usage: pos_en.sh DATA OUT}/en/conll2003 out=${2:?name an output folder}
arobert train tag "$data/train.conll" --valid "$data/valid.conll" --label-column pos --spoken \
  --encoder sentence-transformers/all-MiniLM-L6-v2 --epochs 1 --learning-rate 3e-4 --out "$out/model"
arobert evaluate "$out/model" "$data/valid.conll"
