// The piano roll's frame: rows, keyboard and ruler.
import { clock } from "../shared/format.ts";
import { isBlackKey, noteName } from "../shared/pitch.ts";
import type { Palette } from "./palette.ts";
import type { Viewport } from "./viewport.ts";

/** Where, with what and in which colours to draw. */
export interface Pen {
  context: CanvasRenderingContext2D;
  view: Viewport;
  palette: Palette;
}

const TICK_SECONDS = [0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600];
const LEAST_TICK_PIXELS = 70;

function ticks(view: Viewport): { x: number; label: string }[] {
  const step = TICK_SECONDS.find((seconds) => seconds * view.pixelsPerSecond >= LEAST_TICK_PIXELS) ?? 1200;
  const decimals = step < 0.1 ? 2 : step < 1 ? 1 : 0;
  const found = [];
  for (let index = Math.ceil(view.time.start / step); index * step < view.time.end; index++) {
    found.push({ x: Math.round(view.x(index * step)), label: clock(index * step, decimals) });
  }
  return found;
}

export function drawRows({ context, view, palette }: Pen): void {
  context.fillStyle = palette.background;
  context.fillRect(0, 0, view.width, view.height);
  for (const key of view.visibleKeys()) {
    context.fillStyle = palette.blackRow;
    if (isBlackKey(key)) context.fillRect(0, view.y(key + 0.5), view.width, view.pixelsPerKey);
    context.fillStyle = palette.grid;
    if (key % 12 === 0) context.fillRect(0, Math.round(view.y(key - 0.5)), view.width, 1);
  }
  for (const { x } of ticks(view)) context.fillRect(x, view.top, 1, view.height);
}

export function drawRuler({ context, view, palette }: Pen): void {
  context.fillStyle = palette.card;
  context.fillRect(0, 0, view.width, view.top);
  context.font = `11px ${palette.font}`;
  [context.textAlign, context.textBaseline] = ["left", "middle"];
  for (const { x, label } of ticks(view)) {
    context.fillStyle = palette.grid;
    context.fillRect(x, 6, 1, view.top - 6);
    context.fillStyle = palette.faint;
    context.fillText(label, x + 6, view.top / 2 + 1);
  }
  context.fillStyle = palette.grid;
  context.fillRect(0, view.top - 1, view.width, 1);
}

/** Draws the keys beside their rows, with `lit` pressed. */
export function drawKeyboard({ context, view, palette }: Pen, lit?: number): void {
  context.save();
  context.beginPath();
  context.rect(0, view.top, view.left, view.height);
  context.clip();
  context.font = `600 10px ${palette.font}`;
  [context.textAlign, context.textBaseline] = ["right", "middle"];
  const keys = view.visibleKeys();
  for (const key of keys.filter((key) => !isBlackKey(key))) {
    // A white key reaches to the middle of a black neighbour.
    const top = Math.round(view.y(key + (isBlackKey(key + 1) ? 1 : 0.5)));
    const bottom = Math.round(view.y(key - (isBlackKey(key + 11) ? 1 : 0.5)));
    context.fillStyle = palette.keyEdge;
    context.fillRect(0, top, view.left, bottom - top);
    context.fillStyle = key === lit ? palette.note : palette.whiteKey;
    context.fillRect(0, top + 1, view.left - 1, bottom - top - 1);
    context.fillStyle = palette.keyLabel;
    if (key % 12 === 0 || view.pixelsPerKey >= 12) {
      context.fillText(key % 12 === 0 ? noteName(key) : noteName(key)[0], view.left - 4, (top + bottom) / 2 + 1);
    }
  }
  for (const key of keys.filter(isBlackKey)) {
    context.fillStyle = key === lit ? palette.note : palette.blackKey;
    context.beginPath();
    context.roundRect(-3, view.y(key + 0.5), 0.55 * view.left + 3, view.pixelsPerKey, 2.5);
    context.fill();
  }
  context.restore();
}
