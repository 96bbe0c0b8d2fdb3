// The melody as sound. An oscillator follows its curves, so a change is heard at once and no audio is rendered.
import type { Melody, Transcription } from "descant";
import { hzOfKey } from "../shared/pitch.ts";

/** A pitch and a gain for each frame. */
export interface Curves {
  hopSeconds: number;
  hz: Float32Array;
  gain: Float32Array;
}

const PEAK_GAIN = 0.32;
/** The amplitudes of the harmonics: reedy enough to stand out of a mix. */
const HARMONICS = [0, 1, 0.45, 0.3, 0.12, 0.08, 0.03];

export function curvesOfMelody({ hop_seconds, hz, level }: Melody): Curves {
  const loudest = level.reduce((loudest, value, frame) => (hz[frame] > 0 ? Math.max(loudest, value) : loudest), 1e-12);
  const gain = level.map((value, frame) => (hz[frame] > 0 ? PEAK_GAIN * Math.sqrt(value / loudest) : 0));
  return { hopSeconds: hop_seconds, hz: fillRests(hz), gain };
}

/** The notes as MIDI will hold them, but in the song's own tuning. */
export function curvesOfNotes({ hop_seconds, hz: { length } }: Melody, { notes, tuning_cents }: Transcription): Curves {
  const [hz, gain] = [new Float32Array(length), new Float32Array(length)];
  for (const note of notes) {
    const [start, end] = [note.onset_seconds, note.offset_seconds].map((seconds) => Math.round(seconds / hop_seconds));
    hz.fill(hzOfKey(note.pitch + tuning_cents / 100), start, end);
    // A silent frame parts repeated notes.
    gain.fill(0.75 * PEAK_GAIN, start, Math.max(start + 1, end - 1));
  }
  return { hopSeconds: hop_seconds, hz: fillRests(hz), gain };
}

/** Gives a rest its neighbours' pitches, so that a note fades in and out without a swoop. */
function fillRests(hz: Float32Array): Float32Array {
  const filled = new Float32Array(hz.length);
  for (let frame = hz.length - 1, next = 440; frame >= 0; frame--) {
    next = hz[frame] || next;
    filled[frame] = hz[frame] || hz[frame - 1] || next;
  }
  return filled;
}

/** Plays `curves` from `seconds` into them, starting at the context's time `when`. */
export function sing(output: AudioNode, curves: Curves, seconds: number, when: number): OscillatorNode | undefined {
  const { context } = output;
  const first = Math.ceil(seconds / curves.hopSeconds);
  const duration = (curves.hz.length - 1 - first) * curves.hopSeconds;
  if (duration <= 0) return undefined;
  const start = when + first * curves.hopSeconds - seconds;
  const oscillator = new OscillatorNode(context, { periodicWave: new PeriodicWave(context, { imag: HARMONICS }) });
  const envelope = new GainNode(context, { gain: 0 });
  // Chromium reads a plain array several times as fast as a typed one.
  oscillator.frequency.setValueCurveAtTime(Array.from(curves.hz.subarray(first)), start, duration);
  envelope.gain.setValueCurveAtTime(Array.from(curves.gain.subarray(first)), start, duration);
  oscillator.connect(envelope).connect(output);
  oscillator.onended = () => envelope.disconnect();
  oscillator.start(start);
  oscillator.stop(start + duration);
  return oscillator;
}

/** A struck key, which dies away. */
export function curvesOfKey(key: number): Curves {
  const gain = Float32Array.from({ length: 80 }, (_, frame) => (frame ? PEAK_GAIN * (1 - frame / 79) ** 2 : 0));
  return { hopSeconds: 0.01, hz: gain.map(() => hzOfKey(key)), gain };
}
