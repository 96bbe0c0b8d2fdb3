import { expect, type Page } from "@playwright/test";
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { invent, midi, ODE, scales, tune, wav } from "./support/audio.ts";
import { COMMAND, withMicrophone } from "./support/browser.ts";
import { countPixels, expectPhoneAndThemes, listen, tabTo } from "./support/site.ts";

const ode = tune(ODE, 0.42);
const test = withMicrophone(ode);
const [written, sung] = [invent(1, 40), invent(2, 40)];

const asFile = ([name, buffer]: [string, Buffer]) => ({ name, buffer, mimeType: "application/octet-stream" });
const hum = (page: Page, sound: Buffer) => page.locator("#query-file").setInputFiles(asFile(["hum.wav", sound]));
const add = (page: Page, ...files: [string, Buffer][]) => page.locator("#song-files").setInputFiles(files.map(asFile));
const ownSongs = (page: Page) => page.locator("#own .name");
const best = (page: Page) => page.locator("#matches li").first();

async function expectFound(page: Page, sound: Buffer, name: string) {
  await hum(page, sound);
  await expect(best(page).locator(".name")).toHaveText(name);
  await expect(page.locator("#shown")).toHaveText(name);
}

/** The stored bytes of the index, after replacing them if others are given. */
function storedIndex(page: Page, replacement?: number[]) {
  return page.evaluate(async (replacement) => {
    const done = <T>(request: IDBRequest<T>) =>
      new Promise<T>((resolve) => (request.onsuccess = () => resolve(request.result)));
    const database = await done(indexedDB.open("descant.songs"));
    const store = database.transaction("index", "readwrite").objectStore("index");
    database.close();
    if (replacement) store.put(new Uint8Array(replacement), "index");
    return [...(await done(store.get("index") as IDBRequest<Uint8Array>))];
  }, replacement);
}

test("a hum finds a bundled tune, which is drawn and played, from the keyboard alone", async ({ page, context }) => {
  await context.grantPermissions(["microphone"]);
  const heard = await listen(page);
  await page.goto("/hum.html");
  await expect(page.locator("#bundled li")).toHaveCount(40);
  await tabTo(page, "#record");
  await page.keyboard.press("Enter");
  await expect(page.locator("#record")).toHaveText(/Stop 0:(0[6-9]|1)/);
  await page.keyboard.press("Enter");
  await expect(best(page)).toContainText(/Ode to Joy.*7 semitones lower/);
  await expect(page.locator("#shown")).toHaveText("Ode to Joy");
  await expect.poll(async () => (await countPixels(page)).notes).toBeGreaterThan(3000);
  const scores = (await page.locator(".score").allTextContents()).map(Number);
  expect([scores.length, scores]).toEqual([8, scores.toSorted((a, b) => b - a)]);

  await tabTo(page, "#matches .sound");
  await page.keyboard.press("Enter");
  await expect.poll(heard, { intervals: [100] }).toContain(64);
  await page.keyboard.press("Enter");
  await expect.poll(heard).toEqual([]);
  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  await expect(page.locator("#shown")).toHaveText(await page.locator("#matches .name").nth(1).innerText());
});

test("the query's curve lies on the song's notes", async ({ page }) => {
  await page.goto("/hum.html");
  await expectFound(page, ode, "Ode to Joy");
  const measure = () =>
    page
      .locator("#roll canvas")
      .first()
      .evaluate((canvas: HTMLCanvasElement) => {
        const { width, height } = canvas;
        const data = canvas.getContext("2d")?.getImageData(0, 0, width, height).data ?? [];
        const isNote = (pixel: number) => data[4 * pixel] > 240 && data[4 * pixel + 2] < 120;
        const columns = new Set<number>();
        for (let pixel = 4 * width; pixel < width * (height - 4); pixel++) {
          if (data[4 * pixel] < 150 && isNote(pixel - 3 * width) && isNote(pixel + 3 * width))
            columns.add(pixel % width);
        }
        return columns.size / width;
      });
  await expect.poll(measure).toBeGreaterThan(0.4);
});

test("own songs are found, played, kept and removed, and their names are only text", async ({ page }, info) => {
  const name = `<img src=x onerror="document.title=1"><b>${"long ".repeat(20)}.mid`;
  await page.addInitScript(() => {
    const media: HTMLAudioElement[] = [];
    const times: number[] = [];
    Object.assign(window, { media, times });
    window.Audio = class extends Audio {
      constructor(address?: string) {
        super(address);
        if (address) media.push(this);
        this.ontimeupdate = () => address && times.push(this.currentTime);
      }
    };
  });
  await page.goto("/hum.html");
  await add(page, [name, midi(written)], ["sung.wav", tune(sung, 0.5, 8000)]);
  await expect(ownSongs(page)).toHaveText([name, "sung.wav"]);

  await page.reload();
  await expectFound(
    page,
    tune(
      sung.slice(20, 34).map((key) => key - 2),
      0.6,
    ),
    "sung.wav",
  );
  await expect(best(page)).toContainText("at 0:10 · 2 semitones lower · 0.8× speed");
  await best(page).getByRole("button", { name: "from the match" }).click();
  await expect.poll(() => page.evaluate("times.length")).toBeGreaterThan(2);
  expect(await page.evaluate("Math.min(...times)")).toBeCloseTo(10, 0);

  await expectFound(page, tune(written.slice(8, 24), 0.4), name);
  expect(await page.evaluate("media[0].paused")).toBe(true);
  await expect(page.locator("main :is(img, b)")).toHaveCount(0);
  await expectPhoneAndThemes(page);

  writeFileSync(info.outputPath("songs.index"), Buffer.from(await storedIndex(page)));
  const listed = execFileSync(COMMAND, ["index", info.outputPath("songs.index"), "--list"], { encoding: "utf8" });
  expect(listed).toContain("sung.wav");

  await page.getByRole("button", { name: `Remove ${name}` }).click();
  await expect(best(page).locator(".name")).not.toHaveText(name);
  await page.reload();
  await expect(ownSongs(page)).toHaveText(["sung.wav"]);
});

test("two tabs, and two songs of one name, lose nothing", async ({ page, context }) => {
  const other = await context.newPage();
  for (const tab of [page, other]) {
    await tab.goto("/hum.html");
    await expect(tab.locator("#bundled li")).toHaveCount(40);
  }
  await add(other, ["tune.mid", midi(written)]);
  await expect(ownSongs(other)).toHaveText(["tune.mid"]);
  await add(page, ["tune.mid", midi(sung)], ["tune.mid", midi(written)]);
  await expect(ownSongs(page)).toHaveText(["tune.mid", "tune.mid (2)"]);
  await expectFound(page, tune(sung.slice(0, 14)), "tune.mid (2)");
});

test("adding can be cancelled, and keeps no part of a song", async ({ page }) => {
  await page.goto("/hum.html");
  // The first progress through the long song presses Cancel, however fast the machine is.
  await page.locator("#progress-bar").evaluate((bar: HTMLProgressElement) => {
    new MutationObserver((_, observer) => {
      if (bar.value <= 0.5) return;
      observer.disconnect();
      document.getElementById("cancel")?.click();
    }).observe(bar, { attributes: true });
  });
  await add(page, ["short.mid", midi(written)], ["long.wav", scales(2).file]);
  await expect(ownSongs(page)).toHaveText(["short.mid"]);
  await expect(page.locator("#progress")).toBeHidden();
  await add(page, ["next.wav", tune(sung.slice(0, 6))]);
  await expect(ownSongs(page)).toHaveText(["next.wav", "short.mid"]);
});

test("what cannot be searched for or added gives a plain message", async ({ page, context }) => {
  await context.grantPermissions([]);
  await page.goto("/hum.html");
  const [alert, silence] = [page.getByRole("alert"), wav([new Float32Array(24_000)], 8000)];
  await page.getByRole("button", { name: "Start humming" }).click();
  await expect(alert).toContainText("The microphone was refused");
  const queries: [Buffer, string][] = [
    [silence, "That sound is silent or has no pitch."],
    [tune([60, 64], 0.35), "That sound is too short"],
    [tune([60], 4), "That sound stays on one note"],
    [Buffer.from("not audio"), "“hum.wav” is not audio that this browser can decode"],
  ];
  for (const [sound, why] of queries) {
    await hum(page, sound);
    await expect(alert).toContainText(why);
    await expect(page.locator("#matches li")).toHaveCount(0);
  }
  await add(
    page,
    ["cut.mid", midi(written).subarray(0, 12)],
    ["good.mid", midi(written)],
    ["quiet.wav", silence],
    ["notes.txt", Buffer.from("not audio")],
    ["empty.mid", Buffer.alloc(0)],
  );
  await expect(alert).toHaveText(
    /“cut.mid” was not added: the MIDI file is unreadable.*“quiet.wav” was not added: no melody found.*“notes.txt” is not audio.*1 more/,
  );
  await expect(ownSongs(page)).toHaveText(["good.mid"]);
  await expectFound(page, ode, "Ode to Joy");
  await expect(alert).toBeHidden();
});

test("a refused query leaves the matches of the one before", async ({ page }) => {
  await page.goto("/hum.html");
  await expectFound(page, ode, "Ode to Joy");
  for (const [sound, why] of [
    [Buffer.from("not audio"), "is not audio"],
    [tune([60], 4), "stays on one note"],
  ] as const) {
    await hum(page, sound);
    await expect(page.getByRole("alert")).toContainText(why);
    await expect(best(page).locator(".name")).toHaveText("Ode to Joy");
  }
});

test("a newer or damaged index is left untouched until the visitor deletes it", async ({ page }) => {
  await page.goto("/hum.html");
  await add(page, ["old.mid", midi(written)]);
  await expect(ownSongs(page)).toHaveText(["old.mid"]);
  const whole = await storedIndex(page);
  for (const [bytes, why] of [
    [whole.with(12, 2), "format version 2"],
    [whole.slice(0, -9), "the index is damaged"],
  ] as const) {
    await storedIndex(page, bytes);
    await page.reload();
    await expect(page.locator("#unsaved")).toContainText(why);
    await add(page, ["new.mid", midi(sung)]);
    await expect(ownSongs(page)).toHaveText(["new.mid"]);
    expect(await storedIndex(page)).toEqual(bytes);
  }
  await expectFound(page, tune(sung.slice(0, 14)), "new.mid");
  await page.getByRole("button", { name: "Delete the saved songs" }).click();
  await expect(page.locator("#unsaved")).toBeHidden();
  await page.reload();
  await expect(ownSongs(page)).toHaveText(["new.mid"]);
});
