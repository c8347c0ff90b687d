#!/usr/bin/env bash
# Names in spoken-form English, scored on CoNLL-2003 and on a recogniser's output for earnings calls.
set -euo pipefail
data=${1:?usage: ner_en.sh DATA OUT}/en out=${2:?name an output folder}
arobert train tag "$data/conll2003/train.conll" --valid "$data/conll2003/valid.conll" --spoken --language en \
  --encoder google-bert/bert-base-uncased --epochs 1 --learning-rate 8e-5 --out "$out/model"
arobert evaluate "$out/model" "$data/conll2003/valid.conll"

# Earnings-21 lists each token's entity ids, and their types in a second file. Keep CoNLL's four types.
calls=$data/earnings21
for reference in "$calls"/reference/*.nlp; do
  awk -F'|' '
    BEGIN { split("PERSON PER ORG ORG GPE LOC LOC LOC FAC LOC NORP MISC EVENT MISC", names, " ")
            for (i = 1; i in names; i += 2) conll[names[i]] = names[i + 1] }
    NR == FNR { split($0, quoted, "\""); if (/entity_type/) type[id] = conll[quoted[4]]; else id = quoted[2]; next }
    FNR > 1 { tag = "O"; entity = ""; count = split($8, ids, /[^0-9]+/)
              for (i = 1; i <= count; i++) if (type[ids[i]]) entity = ids[i]
              if (entity != "") tag = (entity == previous ? "I-" : "B-") type[entity]
              previous = entity; print $1 "\t" tag }
    END { print "" }
  ' "$calls/entities/$(basename "$reference" .nlp).json" "$reference"
done > "$out/earnings.conll"
for hypothesis in "$calls"/kaldi/*.nlp; do
  tail -n +2 "$hypothesis" | cut -d'|' -f1 | paste -sd' '
done > "$out/earnings.txt"
echo "Earnings-21, true transcripts:"
arobert evaluate "$out/model" "$out/earnings.conll"
echo "Earnings-21, Kaldi's output:"
arobert evaluate "$out/model" "$out/earnings.conll" --hypothesis "$out/earnings.txt"
