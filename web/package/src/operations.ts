/// <reference lib="esnext.disposable" preserve="true" />
import { loader } from "./loader.js";
import init, { openOperations } from "./operations/bindings.js";
import type { InitInput, InitOutput, OpenOptions, Operations } from "./operations/bindings.js";

export type {
  ConvOptions,
  DeviceChoice,
  DeviceUsed,
  FftOptions,
  HarmonicOptions,
  OpenOptions,
  Operations,
  PaddingMode,
  Tensor,
} from "./operations/bindings.js";

const instance = loader<InitInput, InitOutput>(init);

/** Loads the module from a URL or from bytes. Without this call it is fetched from beside this file. */
export async function load(wasm: InitInput): Promise<void> {
  await instance(wasm);
}

/** Opens a real GPU if there is one, and otherwise the CPU, which also takes over if the GPU fails. `device` on the result says which. */
export async function open(options?: OpenOptions): Promise<Operations> {
  await instance();
  return openOperations(options);
}

/** The size of the module's memory. It grows with the largest job, and is then reused. */
export async function memoryBytes(): Promise<number> {
  return (await instance()).memory.buffer.byteLength;
}
