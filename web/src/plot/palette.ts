// The style sheet's colours, as a canvas needs them.
import { create } from "../shared/dom.ts";

const VARIABLES = {
  background: "plot",
  blackRow: "plot-black-row",
  grid: "plot-grid",
  weak: "plot-weak",
  strong: "plot-strong",
  note: "plot-note",
  noteEdge: "plot-note-edge",
  curve: "plot-curve",
  whiteKey: "plot-white-key",
  blackKey: "plot-black-key",
  keyEdge: "plot-key-edge",
  keyLabel: "plot-key-label",
  accent: "accent",
  card: "card",
  ink: "ink",
  faint: "faint",
};

export type Palette = Record<keyof typeof VARIABLES, string> & {
  font: string;
  /** The pixel for each byte of salience. */
  shades: Uint32Array;
};

export function readPalette(): Palette {
  const probe = document.body.appendChild(create("span"));
  const resolve = (variable: string): string => {
    probe.style.color = `var(--${variable})`;
    return getComputedStyle(probe).color;
  };
  const entries = Object.entries(VARIABLES).map(([name, variable]) => [name, resolve(variable)]);
  const colours = Object.fromEntries(entries) as Record<keyof typeof VARIABLES, string>;
  const font = getComputedStyle(probe).fontFamily;
  probe.remove();
  return { ...colours, font, shades: shades(colours.weak, colours.strong) };
}

/** Weak salience is transparent, so that the rows of the keys show through. */
function shades(weak: string, strong: string): Uint32Array {
  const [from, to] = [weak, strong].map((colour) => (colour.match(/[\d.]+/g) ?? []).map(Number));
  const bytes = new Uint8ClampedArray(4 * 256);
  for (let value = 0; value < 256; value++) {
    const share = value / 255;
    for (const part of [0, 1, 2]) bytes[4 * value + part] = from[part] + (to[part] - from[part]) * share ** 1.5;
    bytes[4 * value + 3] = 225 * share ** 1.25;
  }
  return new Uint32Array(bytes.buffer);
}
