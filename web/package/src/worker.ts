// A member of the pool. Its first message is the compiled module, and the others are jobs.
import init, { openDevice, runJob, type Descant } from "./bindings.js";
import type { Answer, Job } from "./pool.js";

let ready: Promise<Descant> | undefined;
let queue = Promise.resolve();

self.onmessage = ({ data }: MessageEvent<WebAssembly.Module | Job>) => {
  if (!Array.isArray(data)) {
    ready = init({ module_or_path: data }).then(() => openDevice({ device: "cpu", threads: 1 }));
    return;
  }
  const job = data as Job;
  queue = queue.then(async () => {
    const answer = await ready?.then((descant) => runJob(descant, ...job)).catch(() => undefined);
    self.postMessage(answer satisfies Answer, { transfer: answer?.map(({ buffer }) => buffer) });
  });
};
