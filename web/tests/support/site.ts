import { expect, type Page } from "@playwright/test";
import { parseMidi } from "midi-file";
import { readFileSync } from "node:fs";

export async function pick(page: Page, name: string, buffer: Buffer) {
  await page.locator("#file").setInputFiles({ name, mimeType: "application/octet-stream", buffer });
}

export async function finished(page: Page, name: string) {
  await expect(page.locator("#title")).toHaveText(name);
  await expect(page.locator("#status")).toContainText("Analysed");
}

export async function analyze(page: Page, name: string, buffer: Buffer) {
  await pick(page, name, buffer);
  await finished(page, name);
}

export async function openExample(page: Page) {
  await page.getByRole("button", { name: "Try the example" }).click();
  await finished(page, "Example song.flac");
}

export async function download(page: Page, button: string) {
  const [saved] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("button", { name: button, exact: true }).click(),
  ]);
  return { name: saved.suggestedFilename(), bytes: readFileSync(await saved.path()) };
}

export function keysOfMidi(bytes: Uint8Array): number[] {
  return parseMidi(bytes)
    .tracks.flat()
    .flatMap((event) => (event.type === "noteOn" ? [event.noteNumber] : []));
}

export async function downloadKeys(page: Page): Promise<number[]> {
  return keysOfMidi((await download(page, "MIDI")).bytes);
}

export function frequencies(csv: Buffer): number[] {
  return csv
    .toString()
    .trim()
    .split("\n")
    .slice(1)
    .map((row) => Number(row.split(",")[1]));
}

/** The pixels of the roll in the light theme's orange of notes, and in its blue of salience. */
export function countPixels(page: Page) {
  return page
    .locator("#roll canvas")
    .first()
    .evaluate((canvas: HTMLCanvasElement) => {
      const data = canvas.getContext("2d")?.getImageData(0, 0, canvas.width, canvas.height).data ?? [];
      const counts = { notes: 0, salience: 0 };
      for (let at = 0; at < data.length; at += 4) {
        if (data[at] - data[at + 2] > 100) counts.notes++;
        if (data[at + 2] - data[at] > 40) counts.salience++;
      }
      return counts;
    });
}

/** Taps what the page sends to the speakers. The result reads the keys at which its spectrum peaks. */
export async function listen(page: Page) {
  await page.addInitScript(() => {
    window.AudioContext = class extends AudioContext {
      private readonly tap: AnalyserNode = new AnalyserNode(this, { fftSize: 8192, smoothingTimeConstant: 0 });
      constructor() {
        super();
        this.tap.connect(super.destination);
        Object.assign(window, { tap: this.tap });
      }
      override get destination() {
        return this.tap as unknown as AudioDestinationNode;
      }
    };
  });
  return () =>
    page.evaluate(() => {
      const { tap } = window as unknown as { tap: AnalyserNode };
      const spectrum = new Float32Array(tap.frequencyBinCount);
      tap.getFloatFrequencyData(spectrum);
      const hz = (bin: number) => (bin * tap.context.sampleRate) / tap.fftSize;
      const peaks = [...spectrum.keys()].filter(
        (bin) => spectrum[bin] > Math.max(-55, spectrum[bin - 1], spectrum[bin + 1]),
      );
      return peaks.map((bin) => Math.round(69 + 12 * Math.log2(hz(bin) / 440)));
    });
}

/** Presses Tab until what `selector` finds has the focus. */
export async function tabTo(page: Page, selector: string) {
  for (let presses = 0; !(await page.evaluate((at) => document.activeElement?.matches(at), selector)); presses++) {
    expect(presses).toBeLessThan(30);
    await page.keyboard.press("Tab");
  }
}

/** Checks that a phone needs no sideways scrolling, and that the roll follows the theme. */
export async function expectPhoneAndThemes(page: Page) {
  await page.setViewportSize({ width: 340, height: 700 });
  await expect.poll(() => page.evaluate(() => document.documentElement.scrollWidth)).toBe(340);
  const brightness = () =>
    page
      .locator("#roll canvas")
      .first()
      .evaluate((canvas: HTMLCanvasElement) => canvas.getContext("2d")?.getImageData(2, 2, 1, 1).data[0]);
  await expect.poll(brightness).toBeGreaterThan(200);
  await page.emulateMedia({ colorScheme: "dark" });
  await expect.poll(brightness).toBeLessThan(60);
  await page.getByRole("button", { name: "Switch between light and dark" }).click();
  await expect.poll(brightness).toBeGreaterThan(200);
}
