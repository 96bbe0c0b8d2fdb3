#!/usr/bin/env bash
# Trains the built-in model: recipe.sh MIR1K_TRAIN WORK [--data-only]. Run it again to resume.
# Debian: fluidsynth fluid-soundfont-gm musescore-general-soundfont-small timgm6mb-soundfont opl3-soundfont csound-soundfont
set -euo pipefail
karaoke=$(realpath "$1")
work=$(realpath -m "$2")
fonts=/usr/share/sounds
cd "$(dirname "$0")/.."

if [ ! -e "$work/synthesized" ]; then
  # Two singers and one sound font are held out.
  training/split_karaoke.sh "$karaoke" "$work"
  python -m training.synthesize "$work/validation/karaoke" "$work/validation" "$fonts/sf2/sf_GMbank.sf2" --count 60 --seed 2
  python -m training.synthesize "$work/train/karaoke" "$work/train" "$fonts/sf2/FluidR3_GM.sf2" \
    "$fonts/sf3/MuseScore_General_Lite.sf3" "$fonts/sf2/TimGM6mb.sf2" "$fonts/sf2/OPL-3_FM_128M.sf2"
  touch "$work/synthesized"
fi
[ "${3:-}" != --data-only ] || exit 0
python -m training.train "$work/run" --data "$work/train" --bfloat16
python -m training.validate "$work/validation" --model "$work/run/salience.safetensors"
