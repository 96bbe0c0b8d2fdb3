import { Remote } from "../shared/rpc.ts";
import type { HumMethods } from "./worker.ts";

let remote: Remote<HumMethods> | undefined;

/** The worker that holds the songs. One that has crashed is replaced. */
export function searcher(): Remote<HumMethods> {
  if (!remote || remote.closed) {
    remote = new Remote(new Worker(new URL("./worker.ts", import.meta.url), { type: "module" }));
  }
  return remote;
}
