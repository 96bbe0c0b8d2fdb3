import { defineConfig } from "vite";
import { PAGES } from "./src/shared/pages.ts";

/** The browser itself then sees to it that nothing is sent to another site. */
const POLICY =
  "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'; media-src blob:; form-action 'none'; base-uri 'none'";

export default defineConfig({
  // Relative addresses let the site live in any folder.
  base: "./",
  appType: "mpa",
  build: { assetsInlineLimit: 0, rolldownOptions: { input: PAGES.map((page) => page.file) } },
  worker: { format: "es" },
  server: { fs: { allow: [".", "../examples"] } },
  plugins: [
    {
      name: "content-security-policy",
      apply: "build",
      transformIndexHtml: () => [{ tag: "meta", attrs: { "http-equiv": "Content-Security-Policy", content: POLICY } }],
    },
  ],
});
