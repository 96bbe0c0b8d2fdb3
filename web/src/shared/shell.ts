// What every page has: the masthead, the theme, and a place for messages.
import type { DeviceChoice } from "descant";
import { create, find, onClick } from "./dom.ts";
import { PAGES } from "./pages.ts";

const THEME_KEY = "descant.theme.v1";
const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const themeChanges = new EventTarget();

/** Fills the masthead of the page in `file`. */
export function mountShell(file: string): void {
  const links = PAGES.map((page) =>
    create("a", { href: page.file + location.search, ariaCurrent: page.file === file ? "page" : null }, page.label),
  );
  const icon = create("img", { src: "icon.svg", alt: "", width: 28, height: 28 });
  find("masthead", HTMLElement).append(
    create("a", { href: "./", className: "brand", ariaLabel: "Descant" }, icon, create("span", {}, "Descant")),
    create("nav", {}, ...links),
    create("button", { className: "quiet theme", ariaLabel: "Switch between light and dark", onclick: switchTheme }),
  );
  withStorage((storage) => (document.documentElement.dataset.theme = storage.getItem(THEME_KEY) ?? ""));
  onClick("message-close", clearMessage);
}

export function onThemeChange(handle: () => void): void {
  prefersDark.addEventListener("change", handle);
  themeChanges.addEventListener("change", handle);
}

function switchTheme(): void {
  const { dataset } = document.documentElement;
  const theme = (dataset.theme ? dataset.theme === "dark" : prefersDark.matches) ? "light" : "dark";
  dataset.theme = theme;
  withStorage((storage) => storage.setItem(THEME_KEY, theme));
  themeChanges.dispatchEvent(new Event("change"));
}

function withStorage(use: (storage: Storage) => void): void {
  try {
    use(localStorage);
  } catch {
    // A browser that blocks storage forgets the theme, and no more.
  }
}

/** Shows text, or the message of an error. */
export function showMessage(problem: unknown): void {
  const text = problem instanceof Error ? problem.message : String(problem);
  find("message", HTMLElement).hidden = false;
  find("message-text", HTMLElement).textContent = text;
  find("message", HTMLElement).scrollIntoView({ block: "nearest" });
}

export function clearMessage(): void {
  find("message", HTMLElement).hidden = true;
}

/** `?device=cpu` keeps work off the GPU, and `?device=gpu` accepts even a software adapter. */
export function requestedDevice(): DeviceChoice {
  const device = new URLSearchParams(location.search).get("device");
  return device === "cpu" || device === "gpu" ? device : "auto";
}
