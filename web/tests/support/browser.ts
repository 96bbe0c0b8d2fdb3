import { test as base, type LaunchOptions } from "@playwright/test";
import { execSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const PORTS = { site: 4181, built: 4182, dev: 4183 };

export const SITE_SERVER = {
  command: `npx vite preview --host 127.0.0.1 --port ${PORTS.site} --strictPort`,
  port: PORTS.site,
};

export const inRepository = (path: string) => fileURLToPath(new URL(`../../../${path}`, import.meta.url));

/** The native command, to compare with. */
export const COMMAND = process.env.DESCANT ?? inRepository("target/debug/descant");

export function launchOptions(webgpu: boolean): LaunchOptions {
  const quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"];
  const localOnly = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"];
  const adapter = webgpu ? ["--enable-unsafe-webgpu", "--use-webgpu-adapter=swiftshader"] : ["--disable-gpu"];
  return {
    executablePath: process.env.CHROMIUM ?? execSync("command -v chromium", { encoding: "utf8" }).trim(),
    args: [...quiet, ...localOnly, ...adapter, "--use-fake-device-for-media-stream"],
  };
}

export interface Options {
  /** What the page or package is asked to run on. */
  device: "auto" | "gpu";
}

/** Any uncaught error on a page, or any request that leaves its origin, fails the test. */
export const test = base.extend<Options>({
  device: ["auto", { option: true }],
  page: async ({ page }, use) => {
    const faults: string[] = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("request", (request) => {
      const foreign = !request.isNavigationRequest() && new URL(request.url()).origin !== new URL(page.url()).origin;
      if (foreign || request.method() !== "GET") faults.push(`${request.method()} ${request.url()}`);
    });
    await use(page);
    base.expect(faults).toEqual([]);
  },
});

/** `test`, in a browser whose microphone plays a WAV file over and over. */
export function withMicrophone(sound: Buffer) {
  return test.extend({
    launchOptions: async ({ launchOptions }, use) => {
      const folder = mkdtempSync(join(tmpdir(), "descant-microphone-"));
      const file = join(folder, "sound.wav");
      writeFileSync(file, sound);
      await use({
        ...launchOptions,
        args: [...(launchOptions.args ?? []), `--use-file-for-fake-audio-capture=${file}`],
      });
      rmSync(folder, { recursive: true });
    },
  });
}
