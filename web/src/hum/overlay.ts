import type { Transcription } from "descant";
import type { AlignedFrame, Match } from "descant/search";
import type { Curve } from "../plot/marks.ts";
import type { PianoRoll } from "../plot/piano-roll.ts";
import { hzOfKey, prefersFlats } from "../shared/pitch.ts";

const HOP_SECONDS = 0.01;
const MARGIN_SECONDS = 1;
const MARGIN_KEYS = 2.5;
const LEAST_KEYS = 14;

/** Shows the matched stretch of a song's notes, with the query in the song's key and time drawn over them. */
export function showOverlay(roll: PianoRoll, match: Match, song: Transcription, seconds: number): void {
  const { alignment, start_seconds: start, end_seconds: end } = match;
  const { notes, tuning_cents } = song;
  roll.show({ seconds, notes, flats: prefersFlats(notes), melody: warp(alignment, tuning_cents / 100) });
  roll.view.time.show(start - MARGIN_SECONDS, end - start + 2 * MARGIN_SECONDS);

  const keys = alignment.flatMap((frame) => frame.song_pitch ?? []);
  const [lowest, highest] = keys.length ? [Math.min(...keys), Math.max(...keys)] : [60, 60];
  const length = Math.max(LEAST_KEYS, highest - lowest + 2 * MARGIN_KEYS);
  roll.view.keys.show((lowest + highest - length) / 2, length);
  roll.movePlayhead(start);
}

/** The query at even steps of the song's time. Notes are drawn as if in tune, so it moves by their `tuningKeys`. */
function warp(alignment: AlignedFrame[], tuningKeys: number): Curve {
  const hz = new Float32Array(Math.ceil(alignment[alignment.length - 1].song_seconds / HOP_SECONDS) + 1);
  alignment.slice(1).forEach((to, index) => {
    const from = alignment[index];
    if (from.query_pitch === undefined || to.query_pitch === undefined) return;
    const [first, last] = [from, to].map((frame) => Math.round(frame.song_seconds / HOP_SECONDS));
    for (let frame = first; frame <= last; frame++) {
      const share = (frame - first) / Math.max(1, last - first);
      hz[frame] = hzOfKey(from.query_pitch + share * (to.query_pitch - from.query_pitch) - tuningKeys);
    }
  });
  return { hz, hop_seconds: HOP_SECONDS };
}
