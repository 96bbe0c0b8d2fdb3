/// <reference lib="esnext.disposable" preserve="true" />
import init, { defaultNoteOptions, defaultSettings, openDevice } from "./bindings.js";
import type { Descant, InitInput, InitOutput, NoteOptions, OpenOptions, Settings } from "./bindings.js";

export type {
  ConvOptions,
  DeepPartial,
  Descant,
  DeviceChoice,
  DeviceUsed,
  FftOptions,
  HarmonicOptions,
  Melody,
  MelodyStream,
  Note,
  NoteOptions,
  OpenOptions,
  PaddingMode,
  Salience,
  Settings,
  StreamOptions,
  Tensor,
  TrackOptions,
  Transcription,
} from "./bindings.js";

let loading: Promise<InitOutput> | undefined;

function instance(wasm?: InitInput): Promise<InitOutput> {
  loading ??= init({ module_or_path: wasm as InitInput }).catch((cause: unknown) => {
    loading = undefined;
    throw new Error(`Descant's WebAssembly module could not be loaded: ${String(cause)}`, { cause });
  });
  return loading;
}

/** Loads the module from a URL or from bytes. Without this call it is fetched from beside this file. */
export async function load(wasm: InitInput): Promise<void> {
  await instance(wasm);
}

/** Opens a real GPU if there is one, and otherwise the CPU. `device` on the result says which. */
export async function open(options?: OpenOptions): Promise<Descant> {
  await instance();
  return openDevice(options);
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
