#!/usr/bin/env bash
# German case and punctuation. It takes a tenth of the parliament's text, to stay short.
set -euo pipefail
text=${1:?usage: punctuate_de.sh DATA OUT}/de/text out=${2:?name an output folder}
mkdir -p "$out"
xz -dc "$text/bundestag.txt.xz" | awk 'NR <= 3500' > "$out/train.txt"
xz -dc "$text/tatoeba.txt.xz" | awk 'NR % 60 == 0' >> "$out/train.txt"
xz -dc "$text/bundestag.txt.xz" | tail -n 600 > "$out/valid.txt"

arobert train punctuate "$out/train.txt" --valid "$out/valid.txt" --language de \
  --encoder distilbert/distilbert-base-multilingual-cased \
  --epochs 1 --batch-size 8 --learning-rate 1.5e-4 --out "$out/model"
arobert evaluate "$out/model" "$out/valid.txt"
