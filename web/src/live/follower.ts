import { openMicrophone, type Microphone } from "../shared/microphone.ts";
import { Remote } from "../shared/rpc.ts";
import type { LiveMethods } from "./worker.ts";

export interface FollowerListener {
  onStart(hopSeconds: number, delaySeconds: number): void;
  /** The next pitches, with 0 for none. */
  onPitches(hz: Float32Array): void;
  /** With the cause, unless `stop` was called. */
  onStop(problem?: unknown): void;
}

/** A device that falls further behind skips sound, so that the trace stays live and memory bounded. */
const MAX_BACKLOG_SECONDS = 1;

/** Carries the microphone's sound to the worker, and its pitches back. */
export class Follower {
  private remote?: Remote<LiveMethods>;
  private microphone?: Microphone;
  private starting = false;
  private backlog: Float32Array[] = [];
  private sending = false;

  constructor(private readonly listener: FollowerListener) {
    // The module loads while the visitor reads. If it cannot, starting says so.
    this.worker.call("prepare").catch(() => undefined);
  }

  toggle(): void {
    if (this.starting) return;
    if (this.microphone) this.stop();
    else void this.start();
  }

  /** A worker that has crashed is replaced. */
  private get worker(): Remote<LiveMethods> {
    if (!this.remote || this.remote.closed) {
      this.remote = new Remote(new Worker(new URL("./worker.ts", import.meta.url), { type: "module" }));
    }
    return this.remote;
  }

  private async start(): Promise<void> {
    this.starting = true;
    try {
      const microphone = (this.microphone = await openMicrophone({
        onBlock: (block) => this.add(block),
        onEnd: () => this.stop("The microphone was disconnected."),
      }));
      const hopSeconds = await this.worker.call("prepare");
      const delaySeconds = await this.worker.call("begin", microphone.sampleRate);
      if (this.microphone === microphone) this.listener.onStart(hopSeconds, delaySeconds);
    } catch (error) {
      this.stop(error);
    }
    this.starting = false;
  }

  private stop(problem?: unknown): void {
    this.microphone?.close();
    [this.microphone, this.backlog] = [undefined, []];
    this.listener.onStop(problem);
  }

  private add(block: Float32Array): void {
    if (!this.microphone || this.starting) return;
    this.backlog.push(block);
    if (this.backlog.length * block.length > MAX_BACKLOG_SECONDS * this.microphone.sampleRate) this.backlog.shift();
    if (!this.sending) void this.send(this.microphone);
  }

  private async send(microphone: Microphone): Promise<void> {
    this.sending = true;
    try {
      while (this.backlog.length > 0 && this.microphone === microphone) {
        const found = await this.worker.call("push", this.backlog.splice(0));
        if (this.microphone === microphone) for (const { hz } of found) this.listener.onPitches(hz);
      }
    } catch (error) {
      if (this.microphone === microphone) this.stop(error);
    }
    this.sending = false;
  }
}
