// Times FFT and convolution on the CPU beside TensorFlow.js's WebAssembly backend and fft.js, each on one thread.
import { expect, test } from "@playwright/test";
import type * as Package from "descant/operations";
import { execFileSync } from "node:child_process";
import { inRepository } from "../tests/support/browser.ts";

/** The parts of the peers that are called here. */
interface PeerTensor {
  dataSync(): Float32Array;
}
declare const tf: {
  wasm: { setWasmPaths(folder: string): void };
  setBackend(name: string): Promise<boolean>;
  tidy<T>(work: () => T): T;
  tensor(values: Float32Array, shape: number[]): PeerTensor;
  conv2d(input: PeerTensor, weight: PeerTensor, stride: number, padding: string): PeerTensor;
};
declare const module: {
  exports: new (size: number) => { realTransform(bins: Float32Array, samples: Float32Array): void };
};

/** The batch, input channels, height and width; the output channels and the kernel's height and width; the stride. */
const LAYERS = [
  [1, 2, 1, 100, 3, 1, 5, 1],
  [1, 1, 1, 48_000, 1, 1, 1025, 1],
  [1, 32, 1, 4000, 32, 1, 9, 1],
  [1, 32, 97, 131, 48, 3, 3, 1],
  [2, 64, 57, 57, 128, 3, 3, 2],
];
/** The lines, and their length. */
const TRANSFORMS = [
  [1, 2048],
  [431, 2048],
  [1, 1 << 20],
];

test("operations on the CPU, beside TensorFlow.js and fft.js", async ({ page }, info) => {
  const peers = info.outputPath("peers");
  const packages = ["@tensorflow/tfjs-core@4.22.0", "@tensorflow/tfjs-backend-wasm@4.22.0", "fft.js@4.0.4"];
  execFileSync("npm", ["install", "--silent", "--no-audit", "--prefix", peers, ...packages]);
  await page.route("**/*", (route) => {
    const [, folder, ...file] = new URL(route.request().url()).pathname.split("/");
    const path = [folder === "peers" ? `${peers}/node_modules` : inRepository("web/package/dist"), ...file].join("/");
    return route.fulfill(folder ? { path } : { contentType: "text/html", body: "" });
  });
  await page.goto("/");
  await page.addScriptTag({ url: "/peers/@tensorflow/tfjs-core/dist/tf-core.min.js" });
  await page.addScriptTag({ url: "/peers/@tensorflow/tfjs-backend-wasm/dist/tf-backend-wasm.min.js" });
  await page.evaluate("window.module = {}");
  await page.addScriptTag({ url: "/peers/fft.js/lib/fft.js" });

  const rows = await page.evaluate(
    async ([address, layers, transforms]) => {
      tf.wasm.setWasmPaths("/peers/@tensorflow/tfjs-backend-wasm/dist/");
      await tf.setBackend("wasm");
      const descant = await ((await import(address)) as typeof Package).open({ device: "cpu" });
      const noise = (...shape: number[]) => ({
        shape,
        values: Float32Array.from({ length: shape.reduce((a, b) => a * b) }, Math.random),
      });
      const time = async (call: () => Float32Array | Promise<Float32Array>) => {
        const [{ length }, means] = [await call(), [] as number[]];
        while (means.length < 3) {
          const started = performance.now();
          let calls = 0;
          for (; performance.now() < started + 200; calls++) await call();
          means.push((performance.now() - started) / calls);
        }
        return { length, ms: Math.min(...means) };
      };
      const rows = [];
      for (const [batch, inputs, height, width, outputs, tall, wide, stride] of layers) {
        const [input, weight] = [noise(batch, inputs, height, width), noise(outputs, inputs, tall, wide)];
        // The peer has its own layout, and keeps its weights from call to call.
        const kept = tf.tensor(weight.values, [tall, wide, inputs, outputs]);
        const peer = () => tf.conv2d(tf.tensor(input.values, [batch, height, width, inputs]), kept, stride, "valid");
        rows.push({
          name: `conv ${input.shape.join("x")} with ${weight.shape.join("x")}, stride ${stride}`,
          ours: await time(async () => (await descant.conv(input, weight, null, { stride })).values),
          theirs: await time(() => tf.tidy(() => peer().dataSync())),
        });
      }
      for (const [lines, length] of transforms) {
        const [input, fft, whole] = [noise(lines, length), new module.exports(length), new Float32Array(2 * length)];
        const peer = () => {
          const bins = new Float32Array(lines * (length + 2));
          for (let line = 0; line < lines; line++) {
            fft.realTransform(whole, input.values.subarray(line * length, (line + 1) * length));
            bins.set(whole.subarray(0, length + 2), line * (length + 2));
          }
          return bins;
        };
        const ours = await time(async () => (await descant.rfft(input)).values);
        rows.push({ name: `rfft ${lines}x${length}`, ours, theirs: await time(peer) });
      }
      return rows;
    },
    ["/descant/operations.js", LAYERS, TRANSFORMS] as const,
  );
  for (const { name, ours, theirs } of rows) {
    expect(ours.length).toBe(theirs.length);
    console.log(`${name}: ${ours.ms.toPrecision(3)} ms, ${(theirs.ms / ours.ms).toFixed(2)} times the peer's speed`);
  }
});
