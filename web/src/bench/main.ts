import { find, onClick, save } from "../shared/dom.ts";
import { hideProgress, showProgress } from "../shared/progress.ts";
import { Remote } from "../shared/rpc.ts";
import { clearMessage, mountShell, showMessage } from "../shared/shell.ts";
import type { Request, Standing } from "./module/bindings.js";
import { showReport } from "./report.ts";
import type { BenchMethods } from "./worker.ts";

const CANCELLED = new Error("cancelled");

mountShell("bench.html");
const form = find("request", HTMLFormElement);
let worker: Remote<BenchMethods> | undefined;
let latest: Standing | undefined;

/** `?only=` and `?checks=` take globs, as the command's options of those names do. */
function readRequest(): Request {
  const [choices, address] = [new FormData(form), new URLSearchParams(location.search)];
  const globs = (name: string): string[] | undefined => address.get(name)?.split(",");
  const extent = choices.get("extent");
  const only = extent === "checks" ? [] : globs("only");
  return { gpu: choices.get("device") === "gpu", quick: extent === "quick", only, checks: globs("checks") };
}

/** Browsers withhold the product's name, which is all that wgpu reads, but give its maker and family. */
async function nameOfGpu(): Promise<string> {
  const refusal = (why: string): Error => new Error(`${why}. You can still check and time the CPU.`);
  if (!isSecureContext) throw refusal("WebGPU needs a page served over HTTPS or from localhost");
  if (!("gpu" in navigator)) throw refusal("This browser has no WebGPU");
  const adapter = await navigator.gpu.requestAdapter({ powerPreference: "high-performance" });
  if (!adapter) throw refusal("This browser offers no GPU through WebGPU");
  return `${adapter.info.vendor} ${adapter.info.architecture}`.trim() || "Unnamed";
}

function named(standing: Standing, name: string): Standing {
  const report = JSON.parse(standing.json) as { device: { name: string } };
  if (report.device.name) return standing;
  report.device.name = name;
  return { ...standing, device: `${name} ${standing.device}`, json: JSON.stringify(report, null, 2) };
}

async function run(request: Request): Promise<void> {
  // A worker of its own gives each run a fresh device, and gives its memory back afterwards.
  const remote = new Remote<BenchMethods>(new Worker(new URL("./worker.ts", import.meta.url), { type: "module" }));
  let standing: Standing | undefined;
  worker = remote;
  clearMessage();
  showProgress("Loading");
  let state: "finished" | "stopped" = "finished";
  try {
    const name = request.gpu ? await nameOfGpu() : "CPU";
    remote.onUpdate = (update) => {
      latest = standing = named(update as Standing, name);
      showProgress(standing.next ?? "", standing.done / standing.steps);
      showReport(standing, "running");
    };
    await remote.call("report", request);
  } catch (error) {
    state = "stopped";
    if (error !== CANCELLED) showMessage(error);
  }
  remote.close(CANCELLED);
  worker = undefined;
  hideProgress();
  if (standing) showReport(standing, state);
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  if (!worker) void run(readRequest());
});
onClick("cancel", () => worker?.close(CANCELLED));
onClick("save", () => {
  if (latest) save("descant-bench.json", new Blob([latest.json], { type: "application/json" }));
});
