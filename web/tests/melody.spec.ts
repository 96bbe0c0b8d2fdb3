import { expect } from "@playwright/test";
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { play, SCALE, scales, tune, wav } from "./support/audio.ts";
import { COMMAND, inRepository, withMicrophone } from "./support/browser.ts";
import {
  analyze,
  countPixels,
  download,
  downloadKeys,
  expectPhoneAndThemes,
  finished,
  frequencies,
  keysOfMidi,
  listen,
  openExample,
  pick,
  tabTo,
} from "./support/site.ts";

const test = withMicrophone(tune([64], 1));

test.beforeEach(({ page, device }) => page.goto(`/?device=${device}`));

for (const method of ["neural", "classic"]) {
  test(`the example's ${method} melody is shown, and is the native command's @both`, async ({ page, device }) => {
    await page.goto(`/?device=${device}&method=${method}`);
    await openExample(page);
    await expect(page.locator("#status")).toContainText(
      device === "gpu" ? "software adapter (WebGPU" : "CPU (WebAssembly SIMD), as ",
    );
    await expect.poll(async () => (await countPixels(page)).notes).toBeGreaterThan(3000);
    expect((await countPixels(page)).salience).toBeGreaterThan(1000);

    const native = (format: string) =>
      execFileSync(COMMAND, [
        "melody",
        inRepository("examples/song.flac"),
        "--quiet",
        "--device=cpu",
        `--method=${method}`,
        `--format=${format}`,
      ]);
    const [want, got] = [native("csv"), (await download(page, "Pitch CSV")).bytes].map(frequencies);
    const matching = want.filter((hz, frame) => hz === got[frame] || Math.abs(1200 * Math.log2(hz / got[frame])) < 5);
    expect(got).toHaveLength(want.length);
    expect(want.filter(Boolean).length).toBeGreaterThan(want.length / 2);
    expect(matching.length / want.length).toBeGreaterThanOrEqual(0.99);

    const midi = await download(page, "MIDI");
    expect(midi.name).toBe("Example song.mid");
    expect(keysOfMidi(midi.bytes)).toEqual(keysOfMidi(native("midi")));
    expect((await download(page, "Notes CSV")).bytes.toString().trim().split("\n")).toHaveLength(
      1 + keysOfMidi(midi.bytes).length,
    );
    const { bytes: png } = await download(page, "PNG");
    expect([png.toString("ascii", 1, 4), png.readUInt32BE(16) > 2000, png.length > 50_000]).toEqual([
      "PNG",
      true,
      true,
    ]);
  });
}

test("the method can be changed, and sensitivity works for each", async ({ page }) => {
  await openExample(page);
  const curve = async () => frequencies((await download(page, "Pitch CSV")).bytes);
  const curves = [];
  for (const method of ["Classic", "Neural"]) {
    await page.getByRole("radio", { name: method }).check();
    await finished(page, "Example song.flac");
    await expect(page.locator("#lowest-value")).toHaveText(/^(D♯|E♭)1$/);
    await expect(page.locator("#highest-value")).toHaveText("C7");
    const voiced = [];
    for (const sensitivity of ["-10", "10"]) {
      await page.getByLabel("Sensitivity").fill(sensitivity);
      voiced.push((await curve()).filter(Boolean).length);
    }
    expect(voiced[0]).toBeLessThan(voiced[1]);
    await page.getByRole("button", { name: "Reset" }).click();
    await expect(page.locator("#sensitivity-value")).toHaveText("Normal");
    await expect(page.getByRole("radio", { name: method })).toBeChecked();
    curves.push(await curve());
  }
  expect(curves[0]).not.toEqual(curves[1]);
  await expect(page.getByRole("alert")).toBeHidden();
});

test("the original, the melody or both are heard @both", async ({ page }) => {
  const heard = await listen(page);
  await page.reload();
  // Only the original has this high tone, and only the synthesised melody has a fifth harmonic.
  const [melody, onlyOriginal, onlyMelody] = [69, 122, 97];
  const samples = play([melody], 20, 32_000).map(
    (sample, at) => sample + 0.1 * Math.sin((2 * Math.PI * 9397 * at) / 32_000),
  );
  await analyze(page, "held.wav", wav([samples], 32_000));
  const marks = async () => (await heard()).filter((key) => [melody, onlyMelody, onlyOriginal].includes(key));

  await page.keyboard.press("Space");
  await expect.poll(marks).toEqual([melody, onlyMelody, onlyOriginal]);
  await page.getByRole("radio", { name: "Original" }).check();
  await expect.poll(marks).toEqual([melody, onlyOriginal]);
  await page.getByRole("radio", { name: "Melody" }).check();
  await page.getByRole("checkbox", { name: "Snap to notes" }).check();
  await expect.poll(marks).toEqual([melody, onlyMelody]);
  await expect(page.locator("#sounding")).toContainText("A4");
  await page.keyboard.press("Space");
  await expect(page.getByRole("button", { name: "Play" })).toBeVisible();
  await expect.poll(heard).toEqual([]);
  await expect(page.locator("#time")).not.toHaveText("0:00.0");
});

test("a click seeks, and dragging and zooming move the view", async ({ page }) => {
  await analyze(page, "scale.wav", tune(SCALE, 1));
  const roll = page.locator("#roll");
  const { x, y, width } = (await roll.boundingBox()) ?? { x: 0, y: 0, width: 0 };
  const across = (share: number) => x + 60 + share * (width - 60);
  const seekTo = async (share: number, time: string) => {
    await page.mouse.click(across(share) + 3, y + 100);
    await expect(page.locator("#time")).toHaveText(time);
  };
  await seekTo(0.5, "0:04.0");
  await page.getByRole("button", { name: "Zoom in" }).click();
  await seekTo(0.1, "0:02.0");
  await page.mouse.move(across(0.6), y + 100);
  await page.mouse.down();
  await page.mouse.move(across(0.4), y + 100, { steps: 4 });
  await page.mouse.up();
  await seekTo(0.1, "0:03.0");
  await page.keyboard.press("0");
  await seekTo(0.75, "0:06.0");
});

test("a keyboard alone opens, steps through, refines and saves a song", async ({ page }) => {
  await tabTo(page, "#example");
  await page.keyboard.press("Enter");
  await finished(page, "Example song.flac");
  await page.keyboard.press("ArrowRight");
  await expect(page.locator("#time")).toHaveText("0:01.0");
  await page.keyboard.press(".");
  await expect(page.locator("#spoken")).toHaveText(/^[A-G][♯♭]?\d at 0:0\d/);
  await tabTo(page, "#shortest");
  await page.keyboard.press("ArrowRight");
  await expect(page.locator("#shortest-value")).toHaveText("90 ms");
  await tabTo(page, "#save-midi");
  await Promise.all([page.waitForEvent("download"), page.keyboard.press("Space")]);
});

test("the controls change the result without a new analysis", async ({ page }) => {
  await page.addInitScript(() => {
    const calls: string[] = [];
    Object.assign(window, { calls });
    window.Worker = class extends Worker {
      override postMessage(message: { method: string }) {
        calls.push(message.method);
        super.postMessage(message);
      }
    };
  });
  await page.reload();
  await openExample(page);
  const takeCalls = () => page.evaluate(() => (window as unknown as { calls: string[] }).calls.splice(0));
  const voiced = async () => frequencies((await download(page, "Pitch CSV")).bytes).filter(Boolean).length;
  const reset = () => page.getByRole("button", { name: "Reset" }).click();
  expect(await takeCalls()).toContain("push");
  const [keys, usuallyVoiced, facts] = [
    await downloadKeys(page),
    await voiced(),
    await page.locator("#facts").innerText(),
  ];
  const middle = keys.toSorted((a, b) => a - b)[keys.length >> 1];

  await page.getByLabel("Highest note").fill(String(middle));
  await expect(page.locator("#facts")).not.toHaveText(facts);
  expect(Math.max(...(await downloadKeys(page)))).toBe(middle);
  await reset();
  await page.getByLabel("Lowest note").fill(String(middle));
  expect(Math.min(...(await downloadKeys(page)))).toBe(middle);
  await reset();
  await page.getByLabel("Shortest note").fill("400");
  expect((await downloadKeys(page)).length).toBeLessThan(keys.length);
  await page.getByLabel("Sensitivity").fill("-10");
  expect(await voiced()).toBeLessThan(usuallyVoiced);
  await reset();
  await expect(page.locator("#facts")).toHaveText(facts);
  expect(new Set(await takeCalls())).toEqual(new Set(["result", "file"]));
});

test("any rate, stereo and reversed stereo give the same note", async ({ page }) => {
  for (const [rate, gains] of [
    [8000, [1]],
    [16_000, [1, 1]],
    [22_050, [1]],
    [44_100, [1, -1]],
    [48_000, [0, 1]],
    [96_000, [1]],
  ] as const) {
    const tone = play([69], 1, rate);
    await analyze(
      page,
      `${rate}.wav`,
      wav(
        gains.map((gain) => tone.map((sample) => gain * sample)),
        rate,
      ),
    );
    const hz = frequencies((await download(page, "Pitch CSV")).bytes);
    expect(hz).toHaveLength(100);
    expect(Math.abs(1200 * Math.log2(hz[40] / 440))).toBeLessThan(10);
  }
});

test("a dropped file is opened, and its name is only text", async ({ page }) => {
  const name = '<img src=x onerror="document.title=1"><b>tune.wav';
  await page.evaluate(
    ([name, bytes]) => {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
      document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
    },
    [name, [...tune([60, 67], 0.4, 8000)]] as const,
  );
  await finished(page, name);
  await pick(page, name, Buffer.from("not audio"));
  await expect(page.getByRole("alert")).toContainText(name);
  await expect(page.locator("main img, #title b")).toHaveCount(0);
});

test("a ten-minute song fills in, can be cancelled, and loses no note", async ({ page }, info) => {
  const { keys, file } = scales(10);
  writeFileSync(info.outputPath("long.wav"), file);
  // The first block that reaches the roll presses Cancel, however fast the machine is.
  await page.locator("#progress-label").evaluate((label) => {
    new MutationObserver((_, observer) => {
      if (!label.textContent.includes("of 10:00")) return;
      observer.disconnect();
      document.getElementById("cancel")?.click();
    }).observe(label, { childList: true });
  });
  await page.locator("#file").setInputFiles(info.outputPath("long.wav"));
  // Two blocks are under way by then, each with 5 s for each thread.
  const seconds = 10 * Math.min(8, await page.evaluate(() => navigator.hardwareConcurrency));
  const clock = `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
  await expect(page.locator("#status")).toContainText(`Stopped early. Analysed the first ${clock}`);
  await expect.poll(async () => (await countPixels(page)).notes).toBeGreaterThan(3000);
  expect((await downloadKeys(page)).slice(0, 8)).toEqual(SCALE);

  await page.locator("#file").setInputFiles(info.outputPath("long.wav"));
  await expect(page.locator("#status")).toContainText("Analysed 10:00");
  expect(await downloadKeys(page)).toEqual(keys);
});

test("memory levels off over 20 files, and the newest is shown @both", async ({ page, device }) => {
  const file = tune(SCALE, device === "gpu" ? 0.2 : 3.75);
  await analyze(page, "first.wav", file);
  const [worker] = page.workers();
  await worker.evaluate(`globalThis.buffers = 0;
    if (self.GPUDevice) GPUDevice.prototype.createBuffer = new Proxy(GPUDevice.prototype.createBuffer, {
      apply: (...call) => (buffers++, Reflect.apply(...call)),
    });`);
  const session = await page.context().newCDPSession(page);
  const measure = async () => {
    await session.send("HeapProfiler.collectGarbage");
    const { result } = await session.send("Runtime.evaluate", { expression: "AudioBuffer.prototype" });
    const { objects } = await session.send("Runtime.queryObjects", { prototypeObjectId: result.objectId ?? "" });
    await session.send("Runtime.releaseObject", { objectId: objects.objectId ?? "" });
    const wasm = await page.locator("#status").getAttribute("title");
    return { wasm, songs: objects.description, buffers: await worker.evaluate("buffers") };
  };
  const open = async (from: number, to: number) => {
    for (let index = from; index < to; index++) {
      if (index % 10 === 3) await pick(page, "replaced.wav", file);
      await analyze(page, `${index}.wav`, file);
    }
  };
  await open(0, 8);
  const early = await measure();
  await open(8, 20);
  expect(early.wasm).toMatch(/^[\d.]+ MiB/);
  expect(await measure()).toEqual(early);
  await pick(page, "replaced.wav", file);
  await analyze(page, "last.wav", tune([72, 67], 0.4));
  expect(await downloadKeys(page)).toEqual([72, 67]);
});

test("a recording is analysed", async ({ page, context }) => {
  await context.grantPermissions(["microphone"]);
  await page.getByRole("button", { name: "Record" }).click();
  await page.getByRole("button", { name: /Stop 0:0[2-9]/ }).click();
  await finished(page, "Recording");
  expect(await downloadKeys(page)).toContain(64);
  expect(frequencies((await download(page, "Pitch CSV")).bytes).length).toBeGreaterThanOrEqual(200);
});

test("a phone needs no sideways scrolling, and the roll follows the theme", async ({ page }) => {
  await analyze(page, `${"a very long name ".repeat(8)}.wav`, tune(SCALE));
  await expectPhoneAndThemes(page);
});
