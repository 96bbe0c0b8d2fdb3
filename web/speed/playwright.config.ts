import { defineConfig } from "@playwright/test";
import tests from "../playwright.config.ts";
import { launchOptions, SITE_SERVER } from "../tests/support/browser.ts";

export default defineConfig({
  timeout: 300_000,
  expect: tests.expect,
  workers: 1,
  reporter: "list",
  use: { ...tests.use, launchOptions: launchOptions(false) },
  webServer: { ...SITE_SERVER, cwd: ".." },
});
