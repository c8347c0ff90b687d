#!/usr/bin/env bash
# Vietnamese case and punctuation. It takes a twelfth of the news, to stay short.
set -euo pipefail
text=${1:?usage: punctuate_vi.sh DATA OUT}/vi/text out=${2:?name an output folder}
mkdir -p "$out"
xz -dc "$text/unc_news.txt.xz" | awk 'NR <= 4000' > "$out/train.txt"
xz -dc "$text/tatoeba.txt.xz" | awk 'NR % 6 == 0' >> "$out/train.txt"
xz -dc "$text/unc_news.txt.xz" | tail -n 500 > "$out/valid.txt"

arobert train punctuate "$out/train.txt" --valid "$out/valid.txt" --language vi \
  --encoder FacebookAI/xlm-roberta-base \
  --epochs 1 --batch-size 8 --learning-rate 1e-4 --out "$out/model"
arobert evaluate "$out/model" "$out/valid.txt"
