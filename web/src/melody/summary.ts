// What the page says about a result.
import type { Transcription } from "descant";
import { clock } from "../shared/format.ts";
import { hzOfKey, noteName } from "../shared/pitch.ts";
import type { Outcome } from "./analyzer.ts";

export function describeNotes({ notes, tuning_cents }: Transcription, flats: boolean): string {
  if (notes.length === 0) return "No melody found. Try a higher sensitivity or a wider range.";
  const pitches = notes.map((note) => note.pitch);
  const [lowest, highest] = [Math.min(...pitches), Math.max(...pitches)].map((key) => noteName(key, flats));
  const count = notes.length === 1 ? "1 note" : `${notes.length} notes`;
  const tuning = `tuned to A = ${hzOfKey(69 + tuning_cents / 100).toFixed(0)} Hz`;
  return [count, lowest === highest ? lowest : `${lowest} to ${highest}`, tuning].join(" · ");
}

export function describeOutcome({ device, secondsDone, secondsTaken }: Outcome, duration: number): string {
  const part = secondsDone < duration - 0.01 ? "Stopped early. Analysed the first" : "Analysed";
  const reason = device.reason ? `, as ${device.reason}` : "";
  return `${part} ${clock(secondsDone)} in ${secondsTaken.toFixed(2)} s on the ${device.name}${reason}.`;
}
