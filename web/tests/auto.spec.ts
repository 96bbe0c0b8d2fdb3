// `"auto"` in the package, with Chromium's software adapter posing as a GPU that works, fails or cannot be opened.
import { expect, type Page } from "@playwright/test";
import type * as Package from "descant";
import type * as Operations from "descant/operations";
import { play, SCALE } from "./support/audio.ts";
import { PORTS, test } from "./support/browser.ts";

declare const descant: typeof Package;
declare const operations: typeof Operations;
/** What the mock GPU does now, how often it has been asked for, and the calls that it has not yet answered. */
declare const mock: { fault: Fault; requests: number; calls: number; clockSpeed: number };

type Fault = "none" | "computes nothing" | "spoils" | "is lost" | "never opens" | "lacks a limit";

const scale = [...play(SCALE, 0.3, 8000)];

/** Runs in the page. It wraps WebGPU so that the adapter seems real, and shows `fault`. */
function installMock(fault: Fault): void {
  const state = { fault, requests: 0, calls: 0, clockSpeed: 1 };
  Object.assign(globalThis, { mock: state });
  Object.defineProperty(GPUAdapterInfo.prototype, "isFallbackAdapter", { value: false });

  function wrap<T extends object>(
    prototype: T,
    name: keyof T,
    call: (original: () => unknown, self: T, given: unknown[]) => unknown,
  ): void {
    prototype[name] = new Proxy(prototype[name] as (...given: unknown[]) => unknown, {
      apply: (method, self: T, given: unknown[]) => call(() => method.apply(self, given), self, given),
    }) as T[keyof T];
  }

  // Firefox before 151 lacks these four limits, and a browser refuses a request for a limit that it does not know.
  for (const name of Object.keys(GPUSupportedLimits.prototype)) {
    const isLacked = fault === "lacks a limit" && /^maxStorage(Buffers|Textures)In(Vertex|Fragment)Stage$/.test(name);
    if (isLacked) Reflect.deleteProperty(GPUSupportedLimits.prototype, name);
  }
  wrap(GPUAdapter.prototype, "requestDevice", (original, _, [descriptor]) => {
    state.requests++;
    if (fault === "never opens") return new Promise(() => undefined);
    const limits = (descriptor as GPUDeviceDescriptor).requiredLimits ?? {};
    const unknown = Object.keys(limits).find((name) => !(name in GPUSupportedLimits.prototype));
    return unknown ? Promise.reject(new DOMException(`Limit ${unknown} not recognized`, "OperationError")) : original();
  });
  wrap(GPUComputePassEncoder.prototype, "dispatchWorkgroups", (original, _, [workgroups]) => {
    const dropped = state.fault === "computes nothing" || (state.fault === "spoils" && Number(workgroups) > 1);
    if (!dropped) original();
  });
  wrap(GPUDevice.prototype, "createCommandEncoder", (original, device) => {
    if (state.fault === "is lost") device.destroy();
    return original();
  });

  // The page's clock can be slowed while a call to the GPU is under way, so that the GPU seems fast.
  const trueNow = performance.now.bind(performance);
  let [shown, read] = [0, trueNow()];
  performance.now = () => {
    const before = read;
    read = trueNow();
    return (shown += (read - before) * (state.calls ? state.clockSpeed : 1));
  };
  function countCalls(change: number): void {
    performance.now();
    state.calls += change;
  }
  const untilDone = (promise: unknown) => (promise as Promise<unknown>).finally(countCalls.bind(null, -1));
  wrap(GPUDevice.prototype, "pushErrorScope", (original) => (countCalls(1), original()));
  wrap(GPUDevice.prototype, "popErrorScope", (original) => untilDone(original()));
  wrap(GPUBuffer.prototype, "mapAsync", (original) => (countCalls(1), untilDone(original())));
}

interface Script {
  threads: number;
  /** Blocks are pushed until `device` says this. */
  until: string;
  /** Once the GPU has taken work, it shows this fault. */
  later?: Fault;
}

/** Loads the package under the mock, and collects the console's warnings and errors. */
async function visit(page: Page, fault: Fault): Promise<string[]> {
  const complaints: string[] = [];
  await page.addInitScript(installMock, fault);
  await page.goto(`http://127.0.0.1:${PORTS.built}`);
  await page.waitForFunction(() => "descant" in window);
  page.on("console", (message) => {
    const isOurs = message.location().url.endsWith(".js");
    if (isOurs && ["warning", "error"].includes(message.type())) complaints.push(message.text());
  });
  return complaints;
}

/** Streams a recording that lasts until the script's event. Gives the share of frames that differ from the CPU's. */
function stream(page: Page, script: Script): Promise<number> {
  return page.evaluate(
    async ([numbers, { threads, until, later }]) => {
      const block = Float32Array.from({ length: 20 * 8000 }, (_, at) => numbers[at % numbers.length]);
      const settings = { method: "classic" } as const;
      const [automatic, cpu] = [await descant.open({ threads }), await descant.open({ device: "cpu", threads })];
      const streams = [await automatic.stream(8000, settings), await cpu.stream(8000, settings)];
      if (later) mock.clockSpeed = 1e-6;
      const said = (): string => `${automatic.device.reason ?? automatic.device.kind} after ${mock.requests} requests`;
      while (!said().includes(until)) {
        if (later && automatic.device.kind === "gpu") mock.fault = later;
        for (const each of streams) await each.push(block);
        // The software adapter is far slower than the CPU, and the recording should stay short.
        do await new Promise((resolve) => setTimeout(resolve, 20));
        while (mock.calls);
      }
      for (const each of streams) await each.push(block);
      const [got, want] = [await streams[0].finish(), await streams[1].finish()];
      return want.hz.filter((hz, frame) => !(Math.abs(hz - got.hz[frame]) <= 1e-3 * hz)).length / want.hz.length;
    },
    [scale, script] as const,
  );
}

const REASONS: [Fault, string, number][] = [
  ["none", "the GPU would have been no faster", 0],
  ["never opens", "not been checked yet after 1 requests", 0],
  ["lacks a limit", "this browser offers no usable GPU", 0],
  ["computes nothing", "its driver runs no kernels", 1],
  ["spoils", "the GPU gave a wrong result", 1],
  ["is lost", "the GPU was lost", 1],
];

for (const [fault, until, warnings] of REASONS) {
  test(`the CPU does a long job when the GPU ${fault === "none" ? "is slow" : fault} @gpu`, async ({ page }) => {
    const complaints = await visit(page, fault);
    expect(await stream(page, { threads: 1, until })).toBe(0);
    expect(complaints).toEqual(Array(warnings).fill(expect.stringContaining(until)));
  });
}

for (const [threads, later, until] of [
  [1, "is lost", "the GPU was lost"],
  [2, "computes nothing", "its driver runs no kernels"],
] as const) {
  test(`a fast GPU takes work from ${threads} threads until it ${later} @gpu`, async ({ page }) => {
    const complaints = await visit(page, "none");
    expect(await stream(page, { threads, until, later })).toBeLessThan(0.005);
    expect(complaints).toEqual([expect.stringContaining(until)]);
  });
}

test("a short job opens no GPU, and a GPU that is asked for fails clearly @gpu", async ({ page }) => {
  await visit(page, "computes nothing");
  const found = await page.evaluate(async (numbers) => {
    await (await descant.open()).melody(new Float32Array(numbers), 8000);
    const { requests } = mock;
    const named = await descant.open({ device: "gpu" });
    return { requests, error: await named.melody(new Float32Array(numbers), 8000).catch(String) };
  }, scale);
  expect(found).toEqual({ requests: 0, error: "GpuError: the GPU was lost: its driver runs no kernels" });
});

for (const [first, later, warnings] of [
  ["lacks a limit", "lacks a limit", 0],
  ["computes nothing", "computes nothing", 0],
  ["none", "computes nothing", 1],
  ["none", "is lost", 1],
] as const) {
  test(`operations stay right when the GPU ${first === "none" ? "later " : ""}${later} @gpu`, async ({ page }) => {
    const complaints = await visit(page, first);
    const found = await page.evaluate(async (later) => {
      const opened = await operations.open();
      const sum = async (value: number) => {
        const { values } = await opened.rfft(new Float32Array(8).fill(value));
        return [values[0], opened.device.kind];
      };
      const before = await sum(1);
      mock.fault = later;
      return [before, await sum(2), await sum(3)];
    }, later);
    expect(found).toEqual([
      [8, first === "none" ? "gpu" : "cpu"],
      [16, "cpu"],
      [24, "cpu"],
    ]);
    expect(complaints).toHaveLength(warnings);
  });
}
