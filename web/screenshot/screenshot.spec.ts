// Retakes the manual's picture of the melody page, from the built site.
import { expect, test } from "@playwright/test";
import { inRepository } from "../tests/support/browser.ts";
import { openExample } from "../tests/support/site.ts";

test.use({ viewport: { width: 1280, height: 800 }, colorScheme: "dark" });

test("docs/browser.png", async ({ page }) => {
  await page.goto("/");
  await openExample(page);
  for (let note = 0; note < 9; note++) await page.keyboard.press(".");
  await expect(page.locator("#sounding")).not.toBeEmpty();
  await page.locator("#roll").blur();
  // The footer has a time, which would say more about the machine than about Descant.
  const { y } = (await page.locator("footer").boundingBox()) ?? { y: 0 };
  await page.screenshot({ path: inRepository("docs/browser.png"), clip: { x: 0, y: 0, width: 1280, height: y - 5 } });
});
