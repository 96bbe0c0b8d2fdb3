// Measures, and prints beside the targets. Run it on a quiet machine, after `cargo build --release` and a site build.
import { expect, test, type Page } from "@playwright/test";
import type * as Package from "descant";
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { play, SCALE, wav } from "../tests/support/audio.ts";
import { inRepository } from "../tests/support/browser.ts";
import { download, finished } from "../tests/support/site.ts";

const COMMAND = process.env.DESCANT ?? inRepository("target/release/descant");
const SONG = process.env.SONG ?? inRepository("examples/song.flac");
const [RATE, SECONDS, PEER_SECONDS, RUNS] = [44_100, 240, 30, 3];

/** The part of essentia.js that is called here. */
interface Essentia {
  arrayToVector(samples: Float32Array): unknown;
  vectorToArray(vector: unknown): Float32Array;
  EqualLoudness(signal: unknown, rate: number): { signal: unknown };
  PredominantPitchMelodia(signal: unknown, ...settings: (number | undefined)[]): { pitch: unknown };
}

declare const samples: Float32Array;

/** Fills the page's `samples` with the song, repeated, and returns one repeat. */
async function loadSong(page: Page): Promise<Float32Array> {
  return page.evaluate(
    async ([rate, seconds]) => {
      const bytes = await (await fetch("/song")).arrayBuffer();
      const once = (await new OfflineAudioContext(1, 1, rate).decodeAudioData(bytes)).getChannelData(0);
      const samples = new Float32Array(rate * seconds).map((_, at) => once[at % once.length]);
      Object.assign(window, { samples });
      return once.slice();
    },
    [RATE, SECONDS],
  );
}

test("melody on the CPU, beside one native thread and essentia.js", async ({ page, browser }, info) => {
  // essentia.js is under the AGPL, so it is fetched for this run and is no dependency.
  const peer = info.outputPath("peer");
  mkdirSync(peer);
  execFileSync("npm", ["install", "--silent", "--no-audit", "--prefix", peer, "essentia.js@0.1.3"]);
  const folders: Record<string, string> = {
    descant: inRepository("web/package/dist"),
    peer: `${peer}/node_modules/essentia.js/dist`,
  };
  await page.context().route("**/*", (route) => {
    const [, folder, file] = new URL(route.request().url()).pathname.split("/");
    if (folder === "song") return route.fulfill({ body: readFileSync(SONG) });
    return route.fulfill(folder ? { path: `${folders[folder]}/${file}` } : { contentType: "text/html", body: "" });
  });
  await page.goto("/");
  const once = await loadSong(page);
  writeFileSync(
    info.outputPath("song.wav"),
    wav([new Float32Array(RATE * SECONDS).map((_, at) => 0.9 * once[at % once.length])], RATE),
  );

  const times = [];
  for (const method of ["neural", "classic"] as const) {
    const options = ["--quiet", "--device=cpu", "--threads=1", "--format=notes", `--method=${method}`];
    const native = Array.from({ length: RUNS }, () => {
      const started = performance.now();
      execFileSync(COMMAND, ["melody", info.outputPath("song.wav"), ...options]);
      return performance.now() - started;
    });
    for (const threads of [1, undefined]) {
      const ours = await page.evaluate(
        async ([address, method, rate, runs, threads]) => {
          const descant = await ((await import(address)) as typeof Package).open({ device: "cpu", threads });
          const times = [];
          for (let run = 0; run < runs; run++) {
            const started = performance.now();
            await descant.notes(await descant.melody(samples, rate, { method }));
            times.push(performance.now() - started);
          }
          return times;
        },
        ["/descant/index.js", method, RATE, RUNS, threads] as const,
      );
      times.push({ method: `${method}, ${threads ? "one thread" : "a worker for each core"}`, native, ours });
    }
  }

  const theirs = await page.evaluate(
    async ([core, backend, rate, seconds]) => {
      const { default: Essentia } = (await import(core)) as { default: new (backend: unknown) => Essentia };
      const essentia = new Essentia(((await import(backend)) as { EssentiaWASM: unknown }).EssentiaWASM);
      return [0, 1, 2].map(() => {
        const started = performance.now();
        const { signal } = essentia.EqualLoudness(essentia.arrayToVector(samples.subarray(0, rate * seconds)), rate);
        // The sixth setting is the hop.
        const { pitch } = essentia.PredominantPitchMelodia(signal, ...Array<undefined>(5), rate / 100);
        return { ms: performance.now() - started, frames: essentia.vectorToArray(pitch).length };
      });
    },
    ["/peer/essentia.js-core.es.js", "/peer/essentia-wasm.es.js", RATE, PEER_SECONDS] as const,
  );
  expect(theirs[0].frames / PEER_SECONDS).toBeCloseTo(100, 0);

  const speed = (seconds: number, times: number[]) => (1000 * seconds) / Math.min(...times);
  const theirSpeed = speed(
    PEER_SECONDS,
    theirs.map(({ ms }) => ms),
  );
  console.log(`Chromium ${browser.version()}. Times real time, at a 10 ms hop, best run:`);
  console.log(`essentia.js: ${theirSpeed.toFixed(1)}`);
  for (const { method, native, ours } of times) {
    const [nativeSpeed, ourSpeed] = [speed(SECONDS, native), speed(SECONDS, ours)];
    console.log(`${method}:
  the command on one thread, reading a WAV file: ${nativeSpeed.toFixed(0)}
  the package: ${ourSpeed.toFixed(0)} (first run ${speed(SECONDS, [ours[0]]).toFixed(0)})
  The command is ${(nativeSpeed / ourSpeed).toFixed(2)} times as fast as the package (target: at most 2.5).
  The package is ${(ourSpeed / theirSpeed).toFixed(1)} times as fast as essentia.js (target: at least 5).`);
  }
});

test("the page's main thread, with ten minutes of stereo", async ({ page }, info) => {
  const song = play(
    Array.from({ length: 2400 }, (_, index) => SCALE[index % SCALE.length]),
    0.25,
    RATE,
  );
  writeFileSync(info.outputPath("long.wav"), wav([song, song], RATE));
  await page.addInitScript(() => {
    const longest = { script: 0, invoker: "none in a frame of over 50 ms", task: 0 };
    Object.assign(window, { longest });
    new PerformanceObserver((frames) => {
      for (const frame of frames.getEntries() as unknown as { scripts: { duration: number; invoker: string }[] }[]) {
        for (const { duration, invoker } of frame.scripts)
          if (duration > longest.script) Object.assign(longest, { script: duration, invoker });
      }
    }).observe({ type: "long-animation-frame" });
    new PerformanceObserver((tasks) => {
      longest.task = Math.max(longest.task, ...tasks.getEntries().map((task) => task.duration));
    }).observe({ type: "longtask" });
  });
  await page.goto("/");
  await page.locator("#file").setInputFiles(info.outputPath("long.wav"));
  await finished(page, "long.wav");
  for (const key of ["Space", "0", "+", "+", "Shift+ArrowRight", "0"]) await page.keyboard.press(key, { delay: 100 });
  for (const value of ["-5", "5"]) await page.getByLabel("Sensitivity").fill(value);
  for (const button of ["MIDI", "Pitch CSV", "PNG"]) await download(page, button);
  const { script, invoker, task } = await page.evaluate<{ script: number; invoker: string; task: number }>("longest");
  console.log(await page.locator("#status").innerText());
  console.log(`Longest script: ${script.toFixed(0)} ms, ${invoker} (target: at most 100).`);
  console.log(`Longest task of over 50 ms, the browser's own decoding included: ${task.toFixed(0)} ms.`);
});
