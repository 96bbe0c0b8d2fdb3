import { postUpdate, serve } from "../shared/rpc.ts";
import init, { report, type Request } from "./module/bindings.js";

const methods = {
  /** Each update is a `Standing`. */
  async report(request: Request): Promise<void> {
    await init();
    await report(request, postUpdate);
  },
};

export type BenchMethods = typeof methods;

serve(methods);
