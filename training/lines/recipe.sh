#!/usr/bin/env bash
# Trains the network of three lines: recipe.sh MIR1K_TRAIN SSVD_TRAIN QBSH_QUERIES CHECKOUTS WORK [--data-only].
# Run it again to resume. docs/training.md lists the repositories in CHECKOUTS and the Debian packages.
set -euo pipefail
karaoke=$(realpath "$1")
ssvd=$(realpath "$2")
humming=$(realpath "$3")
checkouts=$(realpath "$4")
work=$(realpath -m "$5")
cd "$(dirname "$0")/../.."

fonts=(/usr/share/sounds/sf2/{FluidR3_GM,MuseScore_General_Full,TimGM6mb,OPL-3_FM_128M}.sf2)
held_out_font=/usr/share/sounds/sf2/sf_GMbank.sf2
kinds=(--kinds keyboards ensembles orchestras songs sung choirs)
reserve_piano=(--reserve-piano "${fonts[0]}")

# Runs a stage unless an earlier run has finished it.
once() {
  local mark="$work/$1.done"
  shift
  [ -e "$mark" ] || "$@"
  touch "$mark"
}

once karaoke training/split_karaoke.sh "$karaoke" "$work"
once validation-stems python -m training.synthesize "$work"/validation{/karaoke,} "$held_out_font" --count 60 --seed 2
once stems python -m training.synthesize "$work"/train{/karaoke,} "${fonts[@]}" --count 200 "${reserve_piano[@]}"
once recordings python -m training.gather "$work" "$checkouts" "$ssvd" "$humming"
once validation-pieces python -m training.perform "$checkouts" "$work/validation" "$held_out_font" \
  --batches 4 --held-out "${reserve_piano[@]}" "${kinds[@]}"
once pieces python -m training.perform "$checkouts" "$work/train" "${fonts[@]}" "${reserve_piano[@]}" "${kinds[@]}"
# Only two of the fonts have a recorded piano that training may hear.
once pianos python -m training.perform "$checkouts" "$work/train" "${fonts[@]:1:2}" --kinds pianos
once validation-pianos python -m training.perform "$checkouts" "$work/validation" "$held_out_font" \
  --batches 4 --held-out "${reserve_piano[@]}" --kinds pianos
[ "${6:-}" != --data-only ] || exit 0

# glibc would otherwise return each freed plane to the kernel, and fault its pages in again.
export MALLOC_MMAP_THRESHOLD_=1000000000 MALLOC_TRIM_THRESHOLD_=2000000000
python -m training.lines.train "$work/run" --data "$work/train" --bfloat16
python -m training.lines.validate "$work/validation" "$work/run/lines.safetensors"
