// `serve.js BUILT_PORT DEV_PORT`: installs the packed package in an empty Vite project outside the checkout, and serves
// that both built and in development. Its pages are the examples of the manual, and one that exposes the package.
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { version } from "vite";

const web = fileURLToPath(new URL("../..", import.meta.url));
const root = mkdtempSync(join(tmpdir(), "descant-consumer-"));
process.on("exit", () => rmSync(root, { recursive: true, force: true }));
/** @param {string} program @param {string[]} options */
const run = (program, ...options) =>
  execFileSync(program, options, { cwd: root, encoding: "utf8", stdio: ["ignore", "pipe", 2] });

writeFileSync(join(root, "package.json"), '{ "private": true, "type": "module" }');
const tarball = run("npm", "pack", "--silent", join(web, "package")).trim();
run("npm", "install", "--silent", "--no-audit", "--prefer-offline", `./${tarball}`, `vite@${version}`);

const examples = ["../docs/javascript.md", "package/README.md"].flatMap((path) =>
  [...readFileSync(join(web, path), "utf8").matchAll(/```ts\n(.*?)```/gs)].map(([, code]) => code),
);
const pages = [
  [
    "index",
    `import * as descant from "descant";
    import * as operations from "descant/operations";
    import * as search from "descant/search";
    Object.assign(window, { descant, operations, search });`,
  ],
  ...examples.map((code, index) => [`example${index}`, code]),
];
for (const [name, code] of pages) {
  writeFileSync(join(root, `${name}.ts`), code);
  writeFileSync(join(root, `${name}.html`), `<!doctype html><script type="module" src="./${name}.ts"></script>`);
}
const sources = pages.map(([name]) => `${name}.ts`);
execFileSync(
  join(web, "node_modules/.bin/tsc"),
  ["--noEmit", "--strict", "--target", "es2022", "--module", "preserve", ...sources],
  { cwd: root, stdio: ["ignore", 2, 2] },
);

/** @type {unknown} */
const installed = await import(pathToFileURL(createRequire(join(root, "package.json")).resolve("vite")).href);
const vite = /** @type {typeof import("vite")} */ (installed);
const [built, dev] = process.argv.slice(2).map((port) => ({ host: "127.0.0.1", port: Number(port), strictPort: true }));
process.chdir(root);
await vite.build({ logLevel: "warn", build: { rolldownOptions: { input: pages.map(([name]) => `${name}.html`) } } });
await vite.preview({ preview: built });
await (await vite.createServer({ server: dev })).listen();
