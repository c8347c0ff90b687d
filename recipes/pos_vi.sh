#!/usr/bin/env bash
# Parts of speech in spoken-form Vietnamese. It has no --valid, since a word there is tagged as a mark.
set -euo pipefail
data=${1:?usage: pos_vi.sh DATA OUT}/vi/ud_vtb out=${2:?name an output folder}
arobert train tag "$data/train.conllu" --spoken --language vi \
  --encoder sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2 --epochs 3 --learning-rate 2e-4 \
  --out "$out/model"
arobert evaluate "$out/model" "$data/dev.conllu"
