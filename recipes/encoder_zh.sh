#!/usr/bin/env bash
# The tiny Mandarin ARoBERT that other recipes start from, at OUT/encoder. One that is there already is kept.
set -euo pipefail
data=${1:?usage: encoder_zh.sh DATA OUT}/zh out=${2:?name an output folder}
[ -d "$out/encoder" ] && exit
# CATSLU's recogniser only, so that AISHELL's stays unseen.
arobert mine "$data/asr_pairs/catslu.tsv" --language zh --out "$out/confusions.json"
arobert prepare "$data/text" --language zh --encoder google-bert/bert-base-chinese \
  --confusions "$out/confusions.json" --out "$out/records"
arobert pretrain "$out/records" --size tiny --steps 2500 --out "$out/encoder"
