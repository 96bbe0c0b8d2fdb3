export { default } from "../speed/playwright.config.ts";
