import { expect, type Page } from "@playwright/test";
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { inRepository, test } from "./support/browser.ts";
import { download } from "./support/site.ts";

const BENCH = inRepository("target/debug/descant-bench");

interface Report {
  device: { name: string; kind: string };
  checks: { name: string; passed?: string; failed?: string }[];
}

async function run(page: Page, device: string, extent: string) {
  await page.getByRole("radio", { name: device === "gpu" ? "GPU" : "CPU" }).check();
  await page.getByRole("radio", { name: extent }).check();
  await page.getByRole("button", { name: "Run" }).click();
}

async function finalReport(page: Page) {
  await expect(page.locator("#progress")).toBeHidden({ timeout: 0 });
  await expect(page.locator("#message")).toBeHidden();
  const { bytes } = await download(page, "Download JSON");
  return { bytes, report: JSON.parse(bytes.toString()) as Report };
}

test("golden vectors pass, a workload is timed, and the command reads the report @both", async ({
  page,
  device,
}, info) => {
  test.setTimeout(600_000);
  await page.goto("/bench.html?only=quick/rfft");
  await run(page, device, "Quick");
  const { bytes, report } = await finalReport(page);
  expect(report.checks.filter((check) => !check.passed)).toEqual([]);
  await expect(page.locator("#verdict")).toHaveText(/^Finished: \d\d+ passed, 1 timed, 0 failed/);
  await expect(page.getByRole("row", { name: "quick/rfft" })).toContainText(/\d\d/);
  await expect(page.locator("#software")).toBeVisible({ visible: device === "gpu" });
  expect(report.device).toMatchObject(
    device === "gpu" ? { kind: "software", name: "google swiftshader" } : { kind: "cpu" },
  );
  writeFileSync(info.outputPath("browser.json"), bytes);
  expect(execFileSync(BENCH, ["compare", info.outputPath("browser.json")]).toString()).toContain("quick/rfft");
});

// SwiftShader takes seconds to build each pipeline, so there the quick checks above stand in unless all are asked for.
test(`every check passes${process.env.DESCANT_ALL_CHECKS ? " @both" : ""}`, async ({ page, device }) => {
  test.setTimeout(3_600_000);
  await page.goto("/bench.html");
  await run(page, device, "All checks");
  const { checks } = (await finalReport(page)).report;
  expect(checks.filter((check) => !check.passed)).toEqual([]);
  const files = readdirSync(inRepository("benches/tests/golden")).filter((name) => name.endsWith(".safetensors"));
  expect(checks.filter(({ name }) => name.startsWith("golden/"))).toHaveLength(files.length);
});

test("Chromium's compiler accepts every variant for browsers @gpu", async ({ page }, info) => {
  const folder = info.outputPath("kernels");
  execFileSync(BENCH, ["kernels", folder]);
  const kernels = readdirSync(folder).map((name) => ({ name, code: readFileSync(`${folder}/${name}`, "utf8") }));
  const portable = kernels.filter(({ code }) => !/\bsubgroup[A-Z]\w*\(/.test(code));
  expect(portable.length).toBeGreaterThan(0.9 * kernels.length);
  await page.goto("/bench.html");
  const messages = await page.evaluate(async (kernels) => {
    const device = await (await navigator.gpu.requestAdapter())?.requestDevice();
    if (!device) return ["there is no adapter"];
    const found = [];
    for (const { name, code } of kernels) {
      const { messages } = await device.createShaderModule({ code }).getCompilationInfo();
      found.push(...messages.map(({ type, lineNum, message }) => `${name}:${lineNum}: ${type}: ${message}`));
    }
    return found;
  }, portable);
  expect(messages).toEqual([]);
});

test("with no GPU the page says so, and a run on the CPU can be cancelled", async ({ page }) => {
  await page.goto("/bench.html");
  await run(page, "gpu", "Quick");
  await expect(page.getByRole("alert")).toContainText("You can still check and time the CPU");
  await run(page, "cpu", "Everything");
  await expect(page.locator("#verdict")).toContainText(/So far: [1-9]/);
  await page.getByRole("button", { name: "Cancel" }).click();
  await expect(page.locator("#verdict")).toContainText("Stopped early");
  expect((await finalReport(page)).report.checks.length).toBeGreaterThan(0);
});
