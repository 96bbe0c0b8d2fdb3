/// <reference lib="esnext.disposable" preserve="true" />
import init, { beginLive, defaultNoteOptions, defaultSettings, openDevice } from "./bindings.js";
import type {
  Descant,
  GivenSettings,
  InitInput,
  InitOutput,
  LiveMelody,
  NoteOptions,
  OpenOptions,
  Settings,
} from "./bindings.js";
import { loader } from "./loader.js";
import { share } from "./pool.js";

export type {
  DeepPartial,
  Descant,
  DeviceChoice,
  DeviceUsed,
  GivenSettings,
  LiveFrames,
  LiveMelody,
  Melody,
  MelodyStream,
  Method,
  Note,
  NoteOptions,
  OpenOptions,
  Salience,
  Settings,
  StreamOptions,
  TrackOptions,
  Transcription,
} from "./bindings.js";

const instance = loader<InitInput, InitOutput>(init);

/** Loads the module from a URL or from bytes. Without this call it is fetched from beside this file. */
export async function load(wasm: InitInput): Promise<void> {
  await instance(wasm);
}

/** Opens a device. By default work starts on the CPU, and a real GPU joins long recordings while it helps. */
export async function open(options?: OpenOptions): Promise<Descant> {
  await instance();
  return openDevice(options, share);
}

/** Begins to follow the melody of mono audio that is still being played, at 8,000 Hz or more. */
export async function live(sampleRate: number, settings?: GivenSettings): Promise<LiveMelody> {
  await instance();
  return beginLive(sampleRate, settings);
}

/** Every setting, at its default. */
export async function defaults(): Promise<{ settings: Settings; notes: Required<NoteOptions> }> {
  await instance();
  return { settings: defaultSettings(), notes: defaultNoteOptions() as Required<NoteOptions> };
}

/** The size of the module's memory. It grows with the largest job, and is then reused. */
export async function memoryBytes(): Promise<number> {
  return (await instance()).memory.buffer.byteLength;
}
