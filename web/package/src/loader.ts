/** Loads a module once, from the first source given or from beside its bindings. A failure can be tried again. */
export function loader<Source, Module>(
  init: (from: { module_or_path: Source }) => Promise<Module>,
): (wasm?: Source) => Promise<Module> {
  let loading: Promise<Module> | undefined;
  return (wasm) =>
    (loading ??= init({ module_or_path: wasm as Source }).catch((cause: unknown) => {
      loading = undefined;
      throw new Error(`Descant's WebAssembly module could not be loaded: ${String(cause)}`, { cause });
    }));
}
