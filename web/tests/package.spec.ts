// The packed package, as installed in an empty Vite project.
import { expect } from "@playwright/test";
import type * as Package from "descant";
import type * as Operations from "descant/operations";
import type * as Search from "descant/search";
import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { invent, midi, play, SCALE } from "./support/audio.ts";
import { inRepository, PORTS, test } from "./support/browser.ts";
import { withTensorNegated } from "./support/model.ts";
import { keysOfMidi } from "./support/site.ts";

declare const descant: typeof Package;
declare const operations: typeof Operations;
declare const search: typeof Search;

const BUILT = `http://127.0.0.1:${PORTS.built}`;
const scale = [...play(SCALE, 0.3, 8000)];

test.beforeEach(({ page }) => page.goto(BUILT));

test("each module is at most 700 KB gzipped", () => {
  for (const folder of ["dist", "dist/operations", "dist/search"]) {
    const { length } = gzipSync(readFileSync(inRepository(`web/package/${folder}/bindings_bg.wasm`)), { level: 9 });
    console.log(`${folder}: ${length} bytes gzipped`);
    expect(length).toBeLessThanOrEqual(700_000);
  }
});

for (const mode of ["built", "dev"] as const) {
  test(`a ${mode} project extracts a melody${mode === "built" ? " @both" : ""}`, async ({ page, device }) => {
    await page.goto(`http://127.0.0.1:${PORTS[mode]}`);
    await page.waitForFunction(() => "descant" in window);
    const found = await page.evaluate(
      async ([device, samples]) => {
        const opened = await descant.open({ device });
        const melody = await opened.melody(new Float32Array(samples), 8000);
        const { notes } = await opened.notes(melody);
        return {
          kind: opened.device.kind,
          keys: notes.map((note) => note.pitch),
          midi: [...(await opened.midi(melody))],
        };
      },
      [device, scale] as const,
    );
    expect(found.kind).toBe(device === "gpu" ? "gpu" : "cpu");
    expect([found.keys, keysOfMidi(new Uint8Array(found.midi))]).toEqual([SCALE, SCALE]);
  });
}

test("the manual's examples print what their comments say", async ({ page }) => {
  const text = ["docs/javascript.md", "web/package/README.md"]
    .map((path) => readFileSync(inRepository(path), "utf8"))
    .join("");
  const examples = [...text.matchAll(/```ts\n(.*?)```/gs)];
  const printed: string[] = [];
  page.on("console", (message) => {
    if (message.type() === "log") printed.push(message.text());
  });
  expect(examples.length).toBeGreaterThan(2);
  for (const [index, [, code]] of examples.entries()) {
    printed.length = 0;
    await page.goto(`${BUILT}/example${index}.html`);
    await expect
      .poll(() => printed)
      .toEqual([...code.matchAll(/console\.log\(.*\); \/\/ (.*)/g)].map(([, line]) => line));
  }
});

test("a stream in blocks gives what one call does", async ({ page, device }) => {
  const found = await page.evaluate(
    async ([device, numbers]) => {
      const [opened, samples] = [await descant.open({ device }), new Float32Array(numbers)];
      const stream = await opened.stream(8000, {}, { salience: true });
      const pieces = [];
      for (let start = 0; start < samples.length; start += 3333) {
        await stream.push(samples.subarray(start, start + 3333));
        pieces.push(stream.takeSalience().values);
      }
      const streamed = await stream.finish();
      pieces.push(stream.takeSalience().values);
      const [whole, salience] = [await opened.melody(samples, 8000), await opened.salience(samples, 8000)];
      const column = salience.values.subarray(10 * salience.bins, 11 * salience.bins);
      return {
        melodies: [streamed, await stream.track()].map(({ hz }) => hz.join() === whole.hz.join()),
        sameSalience: pieces.filter(({ length }) => length).join() === salience.values.join(),
        peakHz: salience.lowest_hz * 2 ** ((column.indexOf(Math.max(...column)) * salience.cents_per_bin) / 1200),
      };
    },
    [device, scale] as const,
  );
  expect(found).toEqual({ melodies: [true, true], sameSalience: true, peakHz: expect.closeTo(261.6, -1) });
});

for (const workers of ["allowed", "broken"]) {
  test(`threads give what one does, with workers ${workers}`, async ({ page }) => {
    const found = await page.evaluate(
      async ([numbers, workers, model]) => {
        let answers = 0;
        window.Worker = class extends Worker {
          constructor(address: string | URL, options?: WorkerOptions) {
            super(workers === "broken" ? "/absent.js" : address, options);
            this.addEventListener("message", ({ data }) => (answers += Number(Array.isArray(data))));
          }
        };
        const samples = Float32Array.from({ length: 31 * 8000 }, (_, at) => numbers[at % numbers.length]);
        const flipped = samples.map((sample, at) => (at < 20 * 8000 ? sample : -sample));
        const results = [];
        for (const threads of [1, 3]) {
          const opened = await descant.open({ device: "cpu", threads });
          const { values } = await opened.salience(samples, 8000, new Proxy({ model: new Uint8Array(model) }, {}));
          const { hz } = await opened.melody([samples, flipped], 8000, { method: "classic" });
          results.push([values, hz, (await opened.melody(samples, 8000)).hz].join());
        }
        return { same: results[0] === results[1], answers };
      },
      [
        scale,
        workers,
        [...withTensorNegated(readFileSync(inRepository("crates/core/models/salience.safetensors")), "trunk.logit")],
      ] as const,
    );
    expect(found).toEqual({ same: true, answers: workers === "broken" ? 0 : 9 });
  });
}

test("a model given as bytes is the one that runs", async ({ page }) => {
  const file = readFileSync(inRepository("crates/core/models/salience.safetensors"));
  const found = await page.evaluate(
    async ([numbers, ...files]) => {
      const [opened, samples] = [await descant.open(), new Float32Array(numbers)];
      const curves: string[][] = [];
      for (const model of [undefined, ...files.map((file) => new Uint8Array(file))]) {
        const [offline, live] = [await opened.melody(samples, 8000, { model }), await descant.live(8000, { model })];
        curves.push([offline.guess_hz.join(), live.push(samples).guess_hz.join()]);
      }
      return curves.slice(1).map((pair) => pair.map((curve, at) => curve === curves[0][at]));
    },
    [scale, [...file], [...withTensorNegated(file, "trunk.logit")]],
  );
  expect(found).toEqual([
    [true, true],
    [false, false],
  ]);
});

test("live frames come on time, whatever the blocks, in constant memory", async ({ page }) => {
  const found = await page.evaluate(async (numbers) => {
    const samples = new Float32Array(numbers);
    const follow = async (block: number) => {
      const [live, hz] = [await descant.live(8000), [] as number[]];
      let longestWait = 0;
      for (let start = 0; start < samples.length; start += block) {
        const frames = live.push(samples.subarray(start, start + block));
        longestWait = Math.max(longestWait, ...frames.seconds.map((seconds) => start / 8000 - seconds));
        hz.push(...frames.hz);
      }
      return { hz: [...hz, ...live.finish().hz], longestWait, delay: live.delaySeconds };
    };
    const runs = [await follow(1), await follow(333), await follow(1e6)];
    const endless = await descant.live(8000);
    const sizes = [];
    for (let round = 0; round < 12; round++) {
      endless.push(samples);
      sizes.push(await descant.memoryBytes());
    }
    return { runs, growth: sizes[11] - sizes[1] };
  }, scale);
  const [{ hz, longestWait, delay }, ...others] = found.runs;
  expect(others.map((run) => run.hz)).toEqual([hz, hz]);
  expect(hz).toHaveLength(240);
  expect(SCALE.map((_, note) => Math.round(69 + 12 * Math.log2(hz[30 * note + 15] / 440)))).toEqual(SCALE);
  expect([0.05 < longestWait, longestWait <= delay, delay <= 0.15, found.growth]).toEqual([true, true, true, 0]);
});

test("an index is filled, stored, read back and searched", async ({ page }) => {
  const keys = invent(1, 40);
  const hum = play(
    keys.slice(10, 26).map((key) => key + 3),
    0.4,
    8000,
  );
  const found = await page.evaluate(
    async ([file, samples]) => {
      const first = await search.openIndex();
      for (const { title, melody } of await search.tunes()) first.add(title, melody);
      first.addMidi("mine", new Uint8Array(file));
      const index = await search.openIndex(first.toBytes());
      const query = await (await descant.open()).melody(new Float32Array(samples), 8000);
      const [matches, songs] = [index.search(query, 3), index.songs()];
      const removals = [index.remove("mine"), index.remove("mine"), index.melody("mine")];
      return { matches, songs, removals, rest: index.search(query).map(({ song }) => song) };
    },
    [[...midi(keys)], [...hum]],
  );
  expect(found.songs).toContainEqual({ name: "mine", seconds: expect.closeTo(20, 0) });
  expect([found.songs.length, found.matches.length, found.rest.length]).toEqual([41, 3, 10]);
  expect([found.removals, found.rest.includes("mine")]).toEqual([[true, false, undefined], false]);
  expect(found.matches[0]).toMatchObject({
    song: "mine",
    start_seconds: expect.closeTo(5, 0),
    transposition_semitones: expect.closeTo(3, 0),
    tempo_ratio: expect.closeTo(1.25, 1),
  });
  const errors = found.matches[0].alignment.flatMap(({ query_pitch, song_pitch }) =>
    query_pitch && song_pitch ? Math.abs(query_pitch - song_pitch) : [],
  );
  expect(errors.filter((error) => error < 0.5).length).toBeGreaterThan(80);
});

// The build strips RustFFT's scalar code. These lengths reach every algorithm that its planner can pick.
test("transforms match their definition @both", async ({ page, device }) => {
  const lengths =
    device === "gpu"
      ? [12]
      : [...Array.from({ length: 260 }, (_, index) => index + 1), 719, 1009, 1024, 1147, 1536, 2310];
  const errors = await page.evaluate(
    async ([device, lengths]) => {
      const opened = await operations.open({ device });
      const errors = [];
      for (const length of lengths) {
        const signal = Float32Array.from({ length }, (_, at) => Math.sin(at * at + 1));
        const pairs = Float32Array.from({ length: 2 * length }, (_, at) => (at % 2 ? 0 : signal[at / 2]));
        const want = pairs.map((_, at) =>
          signal.reduce(
            (sum, x, t) => sum + x * Math.cos((2 * Math.PI * t * (at >> 1)) / length + ((at % 2) * Math.PI) / 2),
            0,
          ),
        );
        const [complex, real] = [await opened.fft({ shape: [length, 2], values: pairs }), await opened.rfft(signal)];
        const compared = [
          [complex.values, want],
          [real.values, want.subarray(0, 2 * ((length >> 1) + 1))],
          [(await opened.ifft(complex)).values, pairs],
          [(await opened.irfft(real, length)).values, signal],
        ];
        for (const [got, want] of compared) {
          errors.push(
            Math.max(...want.map((value, at) => Math.abs(value - got[at]))) / Math.max(...want.map(Math.abs)),
          );
        }
      }
      return errors;
    },
    [device, lengths] as const,
  );
  expect(Math.max(...errors)).toBeLessThan(2e-5);
});

test("convolutions take their options @both", async ({ page, device }) => {
  const found = await page.evaluate(async (device) => {
    const opened = await operations.open({ device });
    const tensor = (shape: number[], ...values: number[]) => ({ shape, values: new Float32Array(values) });
    const [ramp, taps, bias] = [tensor([1, 4], 1, 2, 3, 4), tensor([1, 1, 2], 1, 10), new Float32Array([100])];
    const [bins, harmonics] = [tensor([1, 5, 1], 1, 2, 3, 4, 5), tensor([1, 1, 2, 1], 1, 10)];
    // Calls may overlap.
    const results = await Promise.all([
      opened.conv(ramp, taps, bias),
      opened.conv(ramp, taps, null, { padding: "causal", dilation: 2 }),
      opened.conv(ramp, taps, null, { padding: 1, padding_mode: "circular", stride: [2] }),
      opened.conv(tensor([2, 1, 2], 1, 2, 3, 4), tensor([2, 1, 1, 1], 2, 3), null, { groups: 2 }),
      opened.harmonicConv(bins, harmonics),
      opened.harmonicConv(bins, harmonics, null, { anchor: 2, bins_per_octave: 1 }),
    ]);
    return results.map(({ shape, values }) => `${shape.join("x")}: ${values.map(Math.round).join(" ")}`);
  }, device);
  expect(found).toEqual([
    "1x3: 121 132 143",
    "1x4: 10 20 31 42",
    "1x3: 14 32 14",
    "2x1x2: 2 4 9 12",
    "1x5x1: 11 32 53 4 5",
    "1x5x1: 10 21 32 43 54",
  ]);
});

test("bad input is rejected with its cause, and leaks nothing", async ({ page, device }) => {
  const cases = {
    "open({ device: 'tpu' })": "options.device: unknown variant `tpu`",
    "d.melody([1, 2], 8000)": "each channel of audio must be a Float32Array",
    "d.melody(new Int16Array(9), 8000)": "audio must be a Float32Array",
    "d.melody([x, x.subarray(1)], 8000)": "all of one length",
    "d.melody(x)": "sampleRate must be",
    "d.melody(x, 8000.5)": "sampleRate: invalid type",
    "d.melody(x, 5)": "the sample rate must be from 1000",
    "d.melody(x.with(4, NaN), 8000)": "at 0.0005 s is not a finite number",
    "d.melody(x, 8000, { salience: { minHz: 80 } })": "settings.salience.minHz: unknown field",
    "d.melody(x, 8000, { method: 'classic', tracking: { rounds: 99 } })": "rounds must be from 0 to 10",
    "d.notes({})": "melody.hz must be a Float32Array",
    "d.notes({ ...m, hz: m.hz.map(() => NaN) })": "melody.hz must hold finite numbers",
    "d.midi(m, { bpm: 0 })": "bpm must be from 10",
    "o.rfft({ shape: [3], values: x })": "input: ",
    "o.fft({ shape: [8], values: x })": "must be",
    "o.conv({ shape: [1, 8], values: x }, { shape: [1, 1, 8], values: x }, null, { stride: -1 })":
      "stride must be a whole number",
    "o.conv({ shape: [1, 8], values: x }, { shape: [1, 1, 8], values: x }, null, { padding: 4e9 })": "must be",
    "d.melody(x, 8000, { method: 'magic' })": "settings.method: unknown variant `magic`",
    "d.melody(x, 8000, { tracking: { voicing_margin: 2 } })": "classic to change any tracking setting",
    "d.melody(x, 8000, { model: 'mine.safetensors' })": "settings.model must be a Uint8Array",
    "d.melody(x, 8000, { model: new Uint8Array(99) })": "is damaged, or is not a safetensors file",
    "live(8000, { model: new Uint8Array(17 << 20) })": "settings.model is larger than 16 MiB",
    "live(8000, { method: 'classic' })": "neural for live use",
    "live(4000)": "sample rate",
    "l.push([1])": "samples must be a Float32Array",
    "l.push(x.with(4, NaN))": "is not a finite number",
    "ended.push(x)": "the live melody has finished",
    "search.openIndex(new Uint8Array(99))": "not a Descant index",
    "search.openIndex(i.toBytes().with(12, 9))": "format version 9",
    "search.openIndex(i.toBytes().with(17, 9))": "the index is damaged",
    "i.add(7, m)": "name must be a string",
    "i.add('silence', m)": "no melody found",
    "i.addMidi('text', new Uint8Array(99))": "the MIDI file is unreadable",
    "i.search(m)": "the query is silent",
    "i.search(m, -1)": "top: invalid",
    "s.push(x)": "the stream has finished",
    "s.track({ min_hz: 500, max_hz: 400 })": "max_hz must be above min_hz",
  };
  const { messages, growth } = await page.evaluate<{ messages: string[]; growth: number }>(`(async () => {
    const { live, open, memoryBytes } = descant, d = await open({ device: "${device}" }), x = new Float32Array(8);
    const m = await d.melody(x, 8000), s = await d.stream(8000);
    const o = await operations.open({ device: "${device}" }), i = await search.openIndex();
    const l = await live(8000), ended = await live(8000);
    ended.finish();
    await s.finish();
    const calls = [${Object.keys(cases)
      .map((call) => `async () => ${call}`)
      .join()}];
    const tryAll = async () => {
      const messages = [];
      for (const call of calls) messages.push(await call().then(() => "accepted", (e) => e instanceof Error && e.name + " " + e.message));
      return messages;
    };
    const [messages, before] = [await tryAll(), await memoryBytes()];
    for (let round = 0; round < 20; round++) await tryAll();
    return { messages, growth: (await memoryBytes()) - before };
  })()`);
  expect(messages).toEqual(Object.values(cases).map((cause) => expect.stringContaining(cause)));
  expect(messages.filter((message) => !message.startsWith("InputError "))).toEqual([]);
  expect(growth).toBeLessThan(1 << 18);
});
