#!/usr/bin/env bash
# The bundled English model. It trains on open data only; TED talks are used to choose, never to fit weights.
set -euo pipefail
data=${1:?usage: punctuate_bundled.sh DATA OUT}/en out=${2:?name an output folder}
calls=$data/text/earnings22_calls.txt.xz podcasts=$data/text/rev16_podcasts.txt.xz
export LC_ALL=C.UTF-8
mkdir -p "$out"
# Much of the chat is carelessly typed: keep the turns that have a capital, a comma and a final mark.
xz -dc "$data/text/topical_chat.txt.xz" | grep -P '^[A-Z].*,.*[.?!]\s*$' | grep -vP '\bi\b|[.?!] +[a-z]' > "$out/chat.txt"
xz -dc "$data/text/tatoeba.txt.xz" | awk 'NR % 6 == 0' > "$out/sentences.txt"
tail -n 30000 "$data/iwslt/dev2012.tsv" > "$out/valid.tsv"
arobert train punctuate "$calls" "$podcasts" "$out/chat.txt" "$out/sentences.txt" --language en \
  --encoder sentence-transformers/all-MiniLM-L12-v2 --epochs 1 --learning-rate 3e-4 --out "$out/broad"

# "Uh" gives commas away, and most recognisers drop it: finish on the sentences that have none.
xz -dc "$calls" | sed -E 's/([.?]) ([A-Z])/\1\n\2/g' | grep -viP '\b(u[hm]|ah|eh|er)\b|…|- ' > "$out/fluent.txt"
# Edited sentences show where commas belong, and how acronyms and brands are spelt.
xz -dc "$data/text/tatoeba.txt.xz" | awk '/, / || /[A-Za-z][A-Z]/ || NF > 12' >> "$out/fluent.txt"
awk 'NR % 2 == 0' "$out/chat.txt" >> "$out/fluent.txt"
xz -dc "$podcasts" >> "$out/fluent.txt"
arobert train punctuate "$out/fluent.txt" "$podcasts" --valid "$out/valid.tsv" \
  --encoder "$out/broad" --epochs 1 --learning-rate 2e-4 --seed 1 --compact --out "$out/model"
arobert evaluate "$out/model" "$out/valid.tsv"
