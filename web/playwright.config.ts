import { defineConfig } from "@playwright/test";
import { launchOptions, PORTS, SITE_SERVER, type Options } from "./tests/support/browser.ts";

export default defineConfig<Options>({
  testDir: "tests",
  timeout: 180_000,
  expect: { timeout: 90_000 },
  forbidOnly: true,
  workers: 1,
  reporter: "list",
  use: { baseURL: `http://127.0.0.1:${PORTS.site}`, viewport: { width: 1280, height: 800 } },
  projects: [
    { name: "no-adapter", grepInvert: /@gpu/, use: { device: "auto", launchOptions: launchOptions(false) } },
    { name: "webgpu", grep: /@gpu|@both/, use: { device: "gpu", launchOptions: launchOptions(true) } },
  ],
  webServer: [
    SITE_SERVER,
    {
      command: `node tests/consumer/serve.js ${PORTS.built} ${PORTS.dev}`,
      port: PORTS.dev,
      timeout: 180_000,
      gracefulShutdown: { signal: "SIGTERM", timeout: 5000 },
    },
  ],
});
