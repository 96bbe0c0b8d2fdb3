// A key is a MIDI note number, and may have a fraction.
import type { Note } from "descant";

const SHARPS = ["C", "C♯", "D", "D♯", "E", "F", "F♯", "G", "G♯", "A", "A♯", "B"];
const FLATS = ["C", "D♭", "D", "E♭", "E", "F", "G♭", "G", "A♭", "A", "B♭", "B"];
const MAJOR_SCALE = [0, 2, 4, 5, 7, 9, 11];
/** Key signatures as steps around the circle of fifths, the simplest first. */
const SIGNATURES = [0, 1, -1, 2, -2, 3, -3, 4, -4, 5, -5, 6];

export function keyOfHz(hz: number): number {
  return 69 + 12 * Math.log2(hz / 440);
}

export function hzOfKey(key: number): number {
  return 440 * 2 ** ((key - 69) / 12);
}

export function noteName(key: number, flats = false): string {
  return `${(flats ? FLATS : SHARPS)[key % 12]}${Math.floor(key / 12) - 1}`;
}

export function isBlackKey(key: number): boolean {
  return SHARPS[key % 12].length > 1;
}

/** Whether the key signature that fits most of the notes' time has flats. */
export function prefersFlats(notes: Note[]): boolean {
  const secondsInside = SIGNATURES.map((fifths) =>
    notes
      .filter((note) => MAJOR_SCALE.includes((note.pitch + 7 * (12 - fifths)) % 12))
      .reduce((sum, note) => sum + note.offset_seconds - note.onset_seconds, 0),
  );
  return SIGNATURES[secondsInside.indexOf(Math.max(...secondsInside))] < 0;
}
