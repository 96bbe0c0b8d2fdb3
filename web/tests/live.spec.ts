import { expect, type Page } from "@playwright/test";
import { tune } from "./support/audio.ts";
import { withMicrophone } from "./support/browser.ts";
import { countPixels, expectPhoneAndThemes, tabTo } from "./support/site.ts";

// A3 30 cents sharp, then E5 20 cents flat.
const test = withMicrophone(tune([57.3, 75.8], 3));

async function expectReading(page: Page, note: string, cents: number) {
  const reading = async () => {
    const [name, offset] = await page.locator(".tuner:not(.resting) :is(#note, #cents)").allTextContents();
    return name === note && parseInt(offset.replace("−", "-"));
  };
  await expect.poll(reading, { intervals: [200] }).toEqual(expect.closeTo(cents, -1.4));
}

test("the microphone's notes are named and traced, from the keyboard alone", async ({ page, context }) => {
  await context.grantPermissions(["microphone"]);
  await page.addInitScript(() => {
    const open = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
    navigator.mediaDevices.getUserMedia = async (wanted) => Object.assign(window, { heard: await open(wanted) }).heard;
  });
  await page.goto("/live.html");
  await page.keyboard.press("Space");
  await expect(page.getByRole("status")).toContainText("up to 138 ms");
  await expectReading(page, "A3", 30);
  await expectReading(page, "E5", -20);
  await expect(page.locator("#spoken")).toHaveText(/^(A3|E5), /);

  await tabTo(page, "#listen");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("status")).toHaveText("The microphone is off.");
  expect(await page.evaluate("heard.active")).toBe(false);
  // The trace stays, and is orange.
  await expect(page.locator("#tuner")).toHaveClass(/resting/);
  expect((await countPixels(page)).notes).toBeGreaterThan(200);

  await page.keyboard.press("Enter");
  await expectReading(page, "A3", 30);
  await expectPhoneAndThemes(page);
  await page.evaluate("heard.getTracks()[0].dispatchEvent(new Event('ended'))");
  await expect(page.getByRole("alert")).toHaveText("The microphone was disconnected.");
});

test("a refused microphone, or a module that fails to download, can be tried again", async ({ page, context }) => {
  await context.grantPermissions([]);
  await context.route("**/*.wasm", (route) => route.abort());
  await page.goto("/live.html");
  const start = () => page.getByRole("button", { name: "Start listening" }).click();
  await start();
  await expect(page.getByRole("alert")).toContainText("The microphone was refused");
  await context.grantPermissions(["microphone"]);
  await start();
  await expect(page.getByRole("alert")).toContainText("could not be loaded");
  await context.unrouteAll();
  await start();
  await expectReading(page, "A3", 30);
  await expect(page.getByRole("alert")).toBeHidden();
});
