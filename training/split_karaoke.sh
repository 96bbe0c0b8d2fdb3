#!/usr/bin/env bash
# Links MIR-1K's stems into WORK/train/karaoke, and two singers' into WORK/validation/karaoke: split_karaoke.sh MIR1K_TRAIN WORK.
set -euo pipefail
mkdir -p "$2"/{train,validation}/karaoke
for file in "$1"/*; do
  case "${file##*/}" in
    bug_* | tammy_*) ln -sf "$file" "$2/validation/karaoke" ;;
    *) ln -sf "$file" "$2/train/karaoke" ;;
  esac
done
