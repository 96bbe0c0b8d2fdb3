// Compiles crates/wasm and writes its bindings, for the npm package and for the benchmark page.
import { execFileSync } from "node:child_process";
import { appendFileSync, copyFileSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

const root = fileURLToPath(new URL("..", import.meta.url));
const TARGET = "wasm32-unknown-unknown";

/** @param {string} program @param {string[]} options */
function run(program, ...options) {
  execFileSync(program, options, { cwd: root, stdio: "inherit" });
}

/** @param {string} command @param {string[]} options */
function cargo(command, ...options) {
  run(
    "cargo",
    command,
    "--locked",
    "--package=descant-wasm",
    "--config=crates/wasm/profile.toml",
    "--target-dir=target/wasm",
    ...options,
  );
}

/** @param {string} name @param {string} folder @param {string[]} passes */
function bind(name, folder, ...passes) {
  rmSync(folder, { recursive: true, force: true });
  cargo(
    "run",
    "--profile=tool",
    "--features=bindgen",
    "--bin=bindgen",
    "--",
    `target/wasm/${TARGET}/wasm/${name}.wasm`,
    folder,
  );
  const module = join(folder, "bindings_bg.wasm");
  // Functions of like names have like code, which then lies within gzip's window.
  run(
    "web/node_modules/.bin/wasm-opt",
    module,
    ...passes,
    "--reorder-functions-by-name",
    "--strip-producers",
    "-o",
    module,
  );
}

/**
 * The TypeScript type of a JSON value.
 * @param {unknown} value @param {string} indent @returns {string}
 */
function typeOf(value, indent = "") {
  if (value === null) return "unknown";
  if (Array.isArray(value)) return `${typeOf(value[0] ?? null, indent)}[]`;
  if (typeof value !== "object") return typeof value;
  const inner = `${indent}    `;
  const fields = Object.entries(value).map(([key, field]) => {
    const doc = typeof field === "object" ? "" : `${inner}/** @default ${JSON.stringify(field)} */\n`;
    return `${doc}${inner}${key}: ${key === "method" ? "Method" : typeOf(field, inner)};\n`;
  });
  return `{\n${fields.join("")}${indent}}`;
}

/**
 * Rust's settings belong to a crate that knows nothing of JavaScript, so their type is read off the module's defaults.
 * @param {string} folder
 */
async function declareSettings(folder) {
  /** @type {unknown} */
  const loaded = await import(pathToFileURL(join(folder, "bindings.js")).href);
  const bindings = /** @type {{ initSync(from: { module: Buffer }): void, defaultSettings(): unknown }} */ (loaded);
  bindings.initSync({ module: readFileSync(join(folder, "bindings_bg.wasm")) });
  appendFileSync(
    join(folder, "bindings.d.ts"),
    `\n/** Every setting of melody extraction. */\nexport interface Settings ${typeOf(bindings.defaultSettings())}\n`,
  );
}

const dist = join(root, "web/package/dist");
cargo("build", "--profile=wasm", `--target=${TARGET}`, "--features=bench,modules", "--lib", "--bins");
bind("bench", join(root, "web/src/bench/module"));
bind("descant_wasm", dist, "-Oz");
for (const name of ["operations", "search"]) bind(name, join(dist, name), "-Oz");
await declareSettings(dist);
run("web/node_modules/.bin/tsc", "--project", "web/package");
for (const name of ["LICENSE-APACHE", "LICENSE-MIT"]) copyFileSync(join(root, name), join(dist, name));
