import { writeMidi, type MidiEvent } from "midi-file";

export const SCALE = [60, 62, 64, 65, 67, 69, 71, 72];

/** Plays `keys` in turn, each for `seconds` with a short rest at its end. */
export function play(keys: number[], seconds: number, rate: number): Float32Array {
  const length = Math.round(seconds * rate);
  const samples = new Float32Array(keys.length * length);
  const played = new Map<number, Float32Array>();
  keys.forEach((key, index) => {
    const step = (2 * Math.PI * 440 * 2 ** ((key - 69) / 12)) / rate;
    const sample = (_: unknown, at: number) =>
      [1, 2, 3, 4].reduce((sum, k) => sum + (0.3 * Math.sin(k * step * at)) / k, 0);
    const note = played.get(key) ?? Float32Array.from({ length: 0.85 * length }, sample);
    played.set(key, note);
    samples.set(note, index * length);
  });
  return samples;
}

/** A 16-bit WAV file. */
export function wav(channels: Float32Array[], rate: number): Buffer {
  const [count, { length }] = [channels.length, channels[0]];
  const file = Buffer.alloc(44 + 2 * count * length);
  file.write("RIFF    WAVEfmt                     data");
  const header = {
    4: file.length - 8,
    16: 16,
    20: 1 | (count << 16),
    24: rate,
    28: 2 * count * rate,
    32: (2 * count) | (16 << 16),
    40: file.length - 44,
  };
  for (const [at, value] of Object.entries(header)) file.writeUInt32LE(value, Number(at));
  const samples = new Int16Array(file.buffer, file.byteOffset + 44, count * length);
  channels.forEach((channel, index) => channel.forEach((sample, at) => (samples[at * count + index] = 32767 * sample)));
  return file;
}

export function tune(keys: number[], seconds = 0.4, rate = 22_050): Buffer {
  return wav([play(keys, seconds, rate)], rate);
}

/** The scale, over and over, with notes of 0.75 s that lie across the seams of blocks. */
export function scales(minutes: number): { keys: number[]; file: Buffer } {
  const keys = Array.from({ length: 80 * minutes }, (_, index) => SCALE[index % SCALE.length]);
  return { keys, file: tune(keys, 0.75, 16_000) };
}

/** The opening of the Ode to Joy, 7 semitones under the bundled one. Its notes there take 0.5 s. */
export const ODE = [57, 57, 58, 60, 60, 58, 57, 55, 53, 53, 55, 57, 57, 55, 55];

/** Keys that wander as no bundled tune does. */
export function invent(seed: number, length: number): number[] {
  return Array.from({ length }, () => 55 + ((seed = (seed * 48_271) % 2_147_483_647) % 13));
}

/** A MIDI file that plays each key for half a second. */
export function midi(keys: number[]): Buffer {
  const notes = keys.flatMap((noteNumber): MidiEvent[] => [
    { type: "noteOn", deltaTime: 0, channel: 0, noteNumber, velocity: 90 },
    { type: "noteOff", deltaTime: 480, channel: 0, noteNumber, velocity: 0 },
  ]);
  const track: MidiEvent[] = [...notes, { type: "endOfTrack", deltaTime: 0, meta: true }];
  return Buffer.from(writeMidi({ header: { format: 0, numTracks: 1, ticksPerBeat: 480 }, tracks: [track] }));
}
