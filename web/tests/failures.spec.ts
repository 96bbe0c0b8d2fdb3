// Each failure gives a plain message, and leaves a page that works.
import { expect, type Page } from "@playwright/test";
import { SCALE, tune, wav } from "./support/audio.ts";
import { test } from "./support/browser.ts";
import { analyze, downloadKeys, pick } from "./support/site.ts";

async function expectWorking(page: Page) {
  await analyze(page, "scale.wav", tune(SCALE));
  expect(await downloadKeys(page)).toEqual(SCALE);
}

test("files that cannot be used are refused, and the open song stays", async ({ page }) => {
  await page.goto("/");
  await expectWorking(page);
  const refused: [Buffer, string][] = [
    [Buffer.from("RIFF, but no more"), "is not audio that this browser can decode"],
    [Buffer.alloc(0), "is empty"],
    [wav([new Float32Array(31 * 60 * 8000)], 8000), "is longer than 30 minutes"],
  ];
  for (const [file, why] of refused) {
    await pick(page, "bad.wav", file);
    await expect(page.getByRole("alert")).toContainText(`“bad.wav” ${why}`);
  }
  await expect(page.locator("#progress")).toBeHidden();
  expect(await downloadKeys(page)).toEqual(SCALE);
});

test("silence and a few samples have no melody", async ({ page }) => {
  await page.goto("/");
  for (const length of [22_050, 30]) {
    await analyze(page, `${length}.wav`, wav([new Float32Array(length)], 22_050));
    await expect(page.locator("#facts")).toContainText("No melody found");
    await page.keyboard.press("Space");
    expect(await downloadKeys(page)).toEqual([]);
  }
});

test("a refused microphone", async ({ page, context }) => {
  await context.grantPermissions([]);
  await page.goto("/");
  await page.getByRole("button", { name: "Record" }).click();
  await expect(page.getByRole("alert")).toContainText("The microphone was refused");
  await expectWorking(page);
});

test("an insecure origin", async ({ page, context, baseURL }) => {
  await context.route("http://insecure.test/**", async (route) => {
    await route.fulfill({
      response: await route.fetch({ url: `${baseURL}${new URL(route.request().url()).pathname}` }),
    });
  });
  await page.goto("http://insecure.test/");
  await page.getByRole("button", { name: "Record" }).click();
  await expect(page.getByRole("alert")).toContainText("needs a page served over HTTPS");
  await expectWorking(page);
  await expect(page.locator("#status")).toContainText("as WebGPU needs a page served over HTTPS");
});

test("a module that fails to download is fetched again", async ({ page, context }) => {
  await context.route("**/*.wasm", (route) => route.abort());
  await page.goto("/");
  await pick(page, "early.wav", tune(SCALE));
  await expect(page.getByRole("alert")).toContainText("could not be loaded");
  await context.unrouteAll();
  await expectWorking(page);
});

test("a GPU that is asked for and absent", async ({ page }) => {
  await page.goto("/?device=gpu");
  await expectWorking(page);
  await expect(page.getByRole("alert")).toContainText("moved to the CPU, because this browser");
});

test("a GPU that is lost during an analysis @gpu", async ({ page }) => {
  await page.goto("/?device=gpu");
  await analyze(page, "before.wav", tune([60]));
  await expect(page.locator("#status")).toContainText("WebGPU");
  await page.workers()[0].evaluate(`let encoders = 0;
    GPUDevice.prototype.createCommandEncoder = new Proxy(GPUDevice.prototype.createCommandEncoder, {
      apply: (method, device, options) => (++encoders === 2 && device.destroy(), method.apply(device, options)),
    });`);
  await expectWorking(page);
  await expect(page.getByRole("alert")).toContainText("moved to the CPU, because the GPU was lost");
  await expect(page.locator("#status")).toContainText("CPU");
});

test("a software adapter is not taken unasked @gpu", async ({ page }) => {
  await page.goto("/");
  await expectWorking(page);
  await expect(page.locator("#status")).toContainText("CPU");
});
