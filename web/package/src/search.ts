/// <reference lib="esnext.disposable" preserve="true" />
import { loader } from "./loader.js";
import init, * as bindings from "./search/bindings.js";
import type { InitInput, InitOutput, Melody, SongIndex, Tune } from "./search/bindings.js";

export type { AlignedFrame, IndexedSong, Match, Melody, SongIndex, Tune } from "./search/bindings.js";

const instance = loader<InitInput, InitOutput>(init);

/** Loads the module from a URL or from bytes. Without this call it is fetched from beside this file. */
export async function load(wasm: InitInput): Promise<void> {
  await instance(wasm);
}

/** An empty index, or the one in `file`, from `toBytes` or the command. Damage and later versions are refused. */
export async function openIndex(file?: Uint8Array): Promise<SongIndex> {
  await instance();
  return bindings.readIndex(file);
}

/** The bundled public-domain tunes, in order of title. */
export async function tunes(): Promise<Tune[]> {
  await instance();
  return bindings.tunes();
}

/** Whether a file that starts with these 12 bytes or more is MIDI. */
export async function isMidi(head: Uint8Array): Promise<boolean> {
  await instance();
  return bindings.isMidi(head);
}

/** The melody of a MIDI file: the top line of the part that is most like a tune. */
export async function midiMelody(file: Uint8Array): Promise<Melody> {
  await instance();
  return bindings.midiMelody(file);
}
