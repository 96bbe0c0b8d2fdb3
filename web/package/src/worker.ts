// A member of the pool. Its first message is the compiled module, and the others are jobs.
import init, { openDevice, runJob, type Descant } from "./bindings.js";
import type { Answer, Job } from "./pool.js";

let ready: Promise<Descant> | undefined;
let queue = Promise.resolve();

// Answers are matched by their order, so after any failure the pool must dismiss this worker.
self.onmessageerror = reportError;
self.onmessage = ({ data }: MessageEvent<WebAssembly.Module | Job>) => {
  if (!Array.isArray(data)) {
    ready = init({ module_or_path: data }).then(() => openDevice({ device: "cpu", threads: 1 }));
    return;
  }
  queue = queue.then(async () => {
    const answer = await ready?.then((descant) => runJob(descant, ...(data as Job)));
    self.postMessage(answer satisfies Answer, { transfer: answer?.map(({ buffer }) => buffer) });
  });
  queue.catch(reportError);
};
