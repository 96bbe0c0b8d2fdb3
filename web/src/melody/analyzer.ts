import type { DeviceUsed, Method } from "descant";
import type { ShadedSalience } from "../plot/shading.ts";
import { Remote } from "../shared/rpc.ts";
import { requestedDevice } from "../shared/shell.ts";
import type { Limits, MelodyMethods } from "./worker.ts";

export interface AnalysisListener {
  /** The analysis starts, or starts again on another device. */
  onBegin?(limits: Limits): void;
  onSalience(salience: ShadedSalience, secondsDone: number): void;
  onGpuFailure?(error: Error): void;
}

export interface Outcome {
  device: DeviceUsed;
  secondsDone: number;
  secondsTaken: number;
}

/** For each thread: long enough to repay a trip to the GPU, and short enough to copy within a frame. */
const BLOCK_SECONDS = 10;
/** Cancelling waits for a block, and much shorter ones would repeat too much of the network's context. */
const NEURAL_CPU_BLOCK_SECONDS = 5;

/** Feeds songs to the worker, one at a time. */
export class Analyzer {
  private remote?: Remote<MelodyMethods>;
  private job = { stopped: false };

  constructor(private choice = requestedDevice()) {}

  /** A worker that has crashed is replaced. */
  get worker(): Remote<MelodyMethods> {
    if (!this.remote || this.remote.closed) {
      this.remote = new Remote(new Worker(new URL("./worker.ts", import.meta.url), { type: "module" }));
    }
    return this.remote;
  }

  /** Ends the present song where it has got to. */
  stop(): void {
    this.job.stopped = true;
  }

  /** Gives nothing, and tells the listener no more, once a newer song has taken over. */
  async analyze(audio: AudioBuffer, method: Method, listener: AnalysisListener): Promise<Outcome | undefined> {
    this.job = { stopped: false };
    const { job } = this;
    const isLatest = (): boolean => this.job === job;
    try {
      const [{ worker }, started] = [this, performance.now()];
      const { device, threads, limits } = await worker.call("begin", this.choice, method, audio.sampleRate);
      if (!isLatest()) return undefined;
      listener.onBegin?.(limits);
      const isSlow = method === "neural" && device.kind === "cpu";
      const blockSeconds = threads * (isSlow ? NEURAL_CPU_BLOCK_SECONDS : BLOCK_SECONDS);
      const nextLength = (done: number): number =>
        job.stopped ? 0 : Math.min(blockSeconds * audio.sampleRate, audio.length - done);
      const send = (done: number, length: number): Promise<ShadedSalience> =>
        length ? worker.call("push", copyBlock(audio, done, length)) : worker.call("finish");
      let [done, length] = [0, nextLength(0)];
      for (let pending = send(done, length); ;) {
        const [salience, isLast] = [await pending, length === 0];
        if (!isLatest()) return undefined;
        done += length;
        // The worker gets on with the next block while the page draws this one.
        if (!isLast) pending = send(done, (length = nextLength(done)));
        const [secondsDone, secondsTaken] = [done / audio.sampleRate, (performance.now() - started) / 1000];
        listener.onSalience(salience, secondsDone);
        if (!isLast) continue;
        const outcome = { device: await worker.call("device"), secondsDone, secondsTaken };
        return isLatest() ? outcome : undefined;
      }
    } catch (error) {
      if (!isLatest()) return undefined;
      if (!(error instanceof Error) || error.name !== "GpuError" || this.choice === "cpu") throw error;
      this.choice = "cpu";
      listener.onGpuFailure?.(error);
      return this.analyze(audio, method, listener);
    }
  }
}

function copyBlock(audio: AudioBuffer, start: number, length: number): Float32Array[] {
  return Array.from({ length: audio.numberOfChannels }, (_, channel) => {
    const block = new Float32Array(length);
    audio.copyFromChannel(block, channel, start);
    return block;
  });
}
