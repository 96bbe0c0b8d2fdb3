// Typed calls to a worker. It answers them one at a time, in order.

type Methods = Record<string, (...parameters: never[]) => unknown>;

interface Call {
  id: number;
  method: string;
  parameters: unknown[];
}

type Answer =
  | { id: number; value: unknown }
  | { id: number; error: { name: string; message: string } }
  | { id: number; update: unknown };

/** The buffers of the typed arrays near the top of `value`, which can move between threads without a copy. */
function buffersOf(value: unknown, depth = 2): ArrayBuffer[] {
  if (ArrayBuffer.isView(value)) return [value.buffer as ArrayBuffer];
  if (depth === 0 || typeof value !== "object" || value === null) return [];
  return Object.values(value).flatMap((each) => buffersOf(each, depth - 1));
}

let answering = 0;

/** In a worker: answers calls to `methods`. Typed arrays in results are given away. */
export function serve(methods: Methods): void {
  let queue = Promise.resolve();
  self.onmessage = ({ data: { id, method, parameters } }: MessageEvent<Call>) => {
    queue = queue.then(async () => {
      answering = id;
      try {
        const value = await methods[method](...(parameters as never[]));
        self.postMessage({ id, value } satisfies Answer, { transfer: buffersOf(value) });
      } catch (thrown) {
        const { name, message } = thrown instanceof Error ? thrown : new Error(String(thrown));
        self.postMessage({ id, error: { name, message } } satisfies Answer);
      }
    });
  };
}

/** In a worker: tells the page how the present call is getting on. */
export function postUpdate(update: unknown): void {
  self.postMessage({ id: answering, update } satisfies Answer);
}

/** On a page: a worker that calls `serve`. */
export class Remote<M extends Methods> {
  /** Receives what the worker passes to `postUpdate`. */
  onUpdate?: (update: unknown) => void;
  private readonly pending = new Map<number, { resolve: (value: never) => void; reject: (error: Error) => void }>();
  private nextId = 0;
  private failure?: Error;

  constructor(private readonly worker: Worker) {
    worker.onmessage = ({ data }: MessageEvent<Answer>) => {
      if ("update" in data) {
        this.onUpdate?.(data.update);
        return;
      }
      const caller = this.pending.get(data.id);
      this.pending.delete(data.id);
      if ("error" in data) caller?.reject(Object.assign(new Error(), data.error));
      else caller?.resolve(data.value as never);
    };
    worker.onerror = (event) =>
      this.close(new Error(`The work stopped: ${event.message || "it could not be loaded"}.`));
  }

  get closed(): boolean {
    return this.failure !== undefined;
  }

  /** Typed arrays among the parameters are given away. */
  call<K extends keyof M & string>(method: K, ...parameters: Parameters<M[K]>): Promise<Awaited<ReturnType<M[K]>>> {
    if (this.failure) return Promise.reject(this.failure);
    return new Promise((resolve, reject) => {
      const id = this.nextId++;
      this.pending.set(id, { resolve, reject });
      this.worker.postMessage({ id, method, parameters } satisfies Call, buffersOf(parameters));
    });
  }

  /** Ends the worker at once, and fails its calls with `reason`. */
  close(reason: Error): void {
    this.failure = reason;
    this.worker.terminate();
    for (const caller of this.pending.values()) caller.reject(reason);
    this.pending.clear();
  }
}
