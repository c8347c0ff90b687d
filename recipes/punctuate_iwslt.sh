#!/usr/bin/env bash
# English punctuation for TED talks, from roberta-base.
set -euo pipefail
data=${1:?usage: punctuate_iwslt.sh DATA OUT}/en out=${2:?name an output folder}
mkdir -p "$out"
head -n -30000 "$data/iwslt/dev2012.tsv" > "$out/train.tsv"
tail -n 30000 "$data/iwslt/dev2012.tsv" > "$out/valid.tsv"

# TED has no case, so podcasts come first: they teach it, and start the marks off.
arobert train punctuate "$data/text/rev16_podcasts.txt.xz" --language en --encoder FacebookAI/roberta-base \
  --epochs 1 --batch-size 8 --learning-rate 6e-5 --out "$out/podcasts"
arobert train punctuate "$out/train.tsv" --valid "$out/valid.tsv" --encoder "$out/podcasts" \
  --epochs 2 --batch-size 8 --learning-rate 5e-5 --out "$out/model"
arobert evaluate "$out/model" "$out/valid.tsv"
