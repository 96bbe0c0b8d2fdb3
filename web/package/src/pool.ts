// Workers that analyse batches of frames. They start when first needed and end when idle, so nobody has to free them.
import type { GivenSettings } from "./bindings.js";

export type Job = [settings: GivenSettings | undefined, salience: boolean, batch: Uint32Array<ArrayBuffer>];
/** Nothing, if the caller must do the job itself. */
export type Answer = Float32Array[] | undefined;

interface Member {
  worker: Worker;
  /** It answers in order. */
  waiting: ((answer: Answer) => void)[];
  idle?: ReturnType<typeof setTimeout>;
}

const IDLE_MS = 5000;
const members = new Set<Member>();
/** Set once a worker fails, as all would under a policy that forbids them. */
let broken = false;

function dismiss(member: Member): void {
  member.worker.terminate();
  members.delete(member);
  for (const resolve of member.waiting.splice(0)) resolve(undefined);
}

function hire(module: WebAssembly.Module): Member {
  const worker = new Worker(new URL("./worker.js", import.meta.url), { type: "module" });
  const member: Member = { worker, waiting: [] };
  worker.onerror = worker.onmessageerror = (event: Event) => {
    event.preventDefault();
    broken = true;
    dismiss(member);
  };
  worker.onmessage = ({ data }: MessageEvent<Answer>) => {
    member.waiting.shift()?.(data);
    if (member.waiting.length === 0) member.idle = setTimeout(dismiss, IDLE_MS, member);
  };
  members.add(member);
  worker.postMessage(module);
  return member;
}

/** Gives `job` to the least busy of `count` workers. */
export async function share(module: WebAssembly.Module, count: number, job: Job): Promise<Answer> {
  if (broken) return undefined;
  const hired = [...members].slice(0, count).sort((a, b) => a.waiting.length - b.waiting.length);
  try {
    const member = hired.length < count && hired.every(({ waiting }) => waiting.length) ? hire(module) : hired[0];
    clearTimeout(member.idle);
    member.worker.postMessage(job, [job[2].buffer]);
    return await new Promise((resolve) => member.waiting.push(resolve));
  } catch {
    broken = true;
    members.forEach(dismiss);
    return undefined;
  }
}
