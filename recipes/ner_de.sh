#!/usr/bin/env bash
# Names in spoken-form German. It takes the first third of the training set, to stay short.
set -euo pipefail
data=${1:?usage: ner_de.sh DATA OUT}/de/conll2003 out=${2:?name an output folder}
mkdir -p "$out"
awk 'NR > 73000 && !NF { exit } { print }' "$data/train.conll" > "$out/train.conll"
iconv -f ISO-8859-1 -t UTF-8 "$data/valid.latin1.conll" > "$out/valid.conll"
arobert train tag "$out/train.conll" --spoken --language de \
  --encoder FacebookAI/xlm-roberta-base --epochs 1 --batch-size 8 --learning-rate 6e-5 --out "$out/model"
arobert evaluate "$out/model" "$out/valid.conll"
