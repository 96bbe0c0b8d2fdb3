import { drawKeyboard, drawRows, drawRuler, type Pen } from "../plot/axes.ts";
import { prepare } from "../plot/canvas.ts";
import { LONGEST_JOIN_KEYS } from "../plot/marks.ts";
import { readPalette } from "../plot/palette.ts";
import { Viewport } from "../plot/viewport.ts";
import { create } from "../shared/dom.ts";
import { clamp } from "../shared/format.ts";
import { onThemeChange } from "../shared/shell.ts";

const PIXELS_PER_SECOND = 110;
const LEAST_SECONDS = 4;
/** More than the widest screen shows. */
const KEPT_FRAMES = 4096;
/** The newest pitch is drawn this far across. */
const HEAD_SHARE = 0.88;
const PIXELS_PER_KEY = 17;
/** The view moves when the pitch comes this near to its edge, and covers this share of the way with each frame. */
const MARGIN_KEYS = 3;
const GLIDE_SHARE = 0.08;
const OPENING_KEY = 60;

/** The latest pitches, scrolling away from the newest. */
export class Trace {
  private readonly canvas = create("canvas");
  private readonly view = new Viewport();
  private palette = readPalette();
  /** A ring of keys, with NaN for rests. */
  private readonly keys = new Float32Array(KEPT_FRAMES);
  private frames = 0;
  private hopSeconds = 1;
  private middleKey = OPENING_KEY;
  private lit?: number;
  private scheduled = false;

  constructor(element: HTMLElement) {
    element.append(this.canvas);
    this.view.time.limit(0, Infinity);
    this.view.keys.limit(20.5, 108.5);
    new ResizeObserver(() => {
      [this.view.width, this.view.height] = [element.clientWidth, element.clientHeight];
      this.schedule();
    }).observe(element);
    onThemeChange(() => {
      this.palette = readPalette();
      this.schedule();
    });
  }

  restart(hopSeconds: number): void {
    [this.frames, this.hopSeconds] = [0, hopSeconds];
    this.schedule();
  }

  append(key: number): void {
    this.keys[this.frames++ % KEPT_FRAMES] = key;
    const reach = this.view.keys.length / 2 - MARGIN_KEYS;
    if (key) this.middleKey += GLIDE_SHARE * (clamp(this.middleKey, key - reach, key + reach) - this.middleKey);
    this.schedule();
  }

  /** Presses a key, or none. */
  light(key: number | undefined): void {
    this.lit = key;
    this.schedule();
  }

  private schedule(): void {
    if (this.scheduled) return;
    this.scheduled = true;
    requestAnimationFrame(() => {
      this.scheduled = false;
      if (this.view.width > this.view.left) this.draw();
    });
  }

  private draw(): void {
    const { view, palette, lit } = this;
    const seconds = Math.max(LEAST_SECONDS, view.width / PIXELS_PER_SECOND);
    const keys = clamp(view.height / PIXELS_PER_KEY, 20, 36);
    view.time.show(this.frames * this.hopSeconds - HEAD_SHARE * seconds, seconds);
    view.keys.show(this.middleKey - keys / 2, keys);

    const context = prepare(this.canvas, view.width, view.height);
    const pen = { context, view, palette };
    drawRows(pen);
    if (lit !== undefined) {
      [context.fillStyle, context.globalAlpha] = [palette.note, 0.2];
      context.fillRect(0, view.y(lit + 0.5), view.width, view.pixelsPerKey);
      context.globalAlpha = 1;
    }
    this.drawLine(pen);
    drawRuler(pen);
    drawKeyboard(pen, lit);
  }

  private drawLine({ context, view, palette }: Pen): void {
    const first = Math.max(this.frames - KEPT_FRAMES, Math.floor(view.time.start / this.hopSeconds));
    let [x, before] = [0, NaN];
    context.beginPath();
    for (let frame = first; frame < this.frames; frame++) {
      const key = this.keys[frame % KEPT_FRAMES];
      x = view.x(frame * this.hopSeconds);
      if (Math.abs(key - before) < LONGEST_JOIN_KEYS) context.lineTo(x, view.y(key));
      else if (key) context.moveTo(x, view.y(key));
      before = key;
    }
    [context.strokeStyle, context.lineWidth, context.lineJoin, context.lineCap] = [palette.accent, 3, "round", "round"];
    context.stroke();

    context.fillStyle = palette.faint;
    if (this.frames > 0) context.fillRect(x - 0.5, view.top, 1, view.height);
    context.fillStyle = palette.ink;
    context.beginPath();
    if (before) context.arc(x, view.y(before), 5, 0, 2 * Math.PI);
    context.fill();
  }
}
