import type { Note } from "descant";
import { create } from "../shared/dom.ts";
import { onThemeChange } from "../shared/shell.ts";
import { drawKeyboard, drawRows, drawRuler, type Pen } from "./axes.ts";
import { prepare } from "./canvas.ts";
import { listenForGestures } from "./gestures.ts";
import { drawCurve, drawNoteNames, drawNotes, drawPlayhead, drawRange, type Curve } from "./marks.ts";
import { readPalette } from "./palette.ts";
import type { SalienceImage } from "./salience-image.ts";
import { Viewport } from "./viewport.ts";

/** What a roll shows. */
export interface Scene {
  seconds: number;
  notes: Note[];
  /** Whether names are spelled with flats. */
  flats?: boolean;
  melody?: Curve;
  salience?: SalienceImage;
  /** The lowest and highest keys that are not veiled. */
  range?: [number, number];
}

const PIANO_KEYS = [21, 108];
const LEAST_FITTED_KEYS = 24;
const FITTED_MARGIN_KEYS = 4;

/** Salience, notes and a pitch curve beside a keyboard. The playhead has its own layer, so playing redraws little. */
export class PianoRoll {
  readonly view = new Viewport();
  palette = readPalette();
  scene: Scene = { seconds: 1, notes: [] };
  playhead = 0;
  onSeek?: (seconds: number) => void;
  onKey?: (key: number) => void;
  /** The visitor moved the view. */
  onMove?: () => void;
  /** Called after each drawing, for what must keep in step. */
  onDraw?: () => void;
  private readonly picture = create("canvas");
  private readonly overlay = create("canvas");
  private pictureIsStale = true;
  private scheduled = false;

  constructor(element: HTMLElement) {
    element.append(this.picture, this.overlay);
    new ResizeObserver(() => {
      [this.view.width, this.view.height] = [element.clientWidth, element.clientHeight];
      this.redraw();
    }).observe(element);
    onThemeChange(() => {
      this.palette = readPalette();
      this.redraw();
    });
    listenForGestures(element, this.view, {
      onMove: () => this.moved(),
      onTap: (x, y) => {
        if (x >= this.view.left) this.onSeek?.(this.view.secondsAt(x));
        else if (y > this.view.top) this.onKey?.(Math.round(this.view.keyAt(y)));
      },
    });
  }

  /** Replaces parts of the scene. */
  show(changes: Partial<Scene>): void {
    this.scene = { ...this.scene, ...changes };
    const { seconds, salience } = this.scene;
    const [lowest, highest] = salience ? [salience.lowestKey, salience.highestKey] : PIANO_KEYS;
    this.view.time.limit(0, seconds);
    this.view.keys.limit(lowest - 0.5, highest + 0.5);
    this.redraw();
  }

  /** Centres the view on the keys of the notes, but for a few strays. */
  fitKeys(): void {
    const keys = this.scene.notes.map((note) => note.pitch).sort((a, b) => a - b);
    const strays = Math.floor(keys.length / 50);
    const [lowest, highest] = keys.length ? [keys[strays], keys[keys.length - 1 - strays]] : [48, 79];
    const length = Math.max(LEAST_FITTED_KEYS, highest - lowest + 2 * FITTED_MARGIN_KEYS);
    this.view.keys.show((lowest + highest - length) / 2, length);
    this.redraw();
  }

  movePlayhead(seconds: number): void {
    this.playhead = seconds;
    this.schedule();
  }

  /** The note under the playhead. */
  sounding(): Note | undefined {
    return this.scene.notes.find((note) => note.onset_seconds <= this.playhead && this.playhead < note.offset_seconds);
  }

  /** To be called when the visitor has changed `view`. */
  moved(): void {
    this.onMove?.();
    this.redraw();
  }

  redraw(): void {
    this.pictureIsStale = true;
    this.schedule();
  }

  /** What is in view, at twice the size and without the playhead. */
  png(): Promise<Blob> {
    const canvas = create("canvas");
    const pen = this.pen(canvas, 2);
    this.drawPicture(pen);
    drawKeyboard(pen);
    return new Promise((resolve, reject) => {
      canvas.toBlob((file) => {
        if (file) resolve(file);
        else reject(new Error("The picture could not be made."));
      });
    });
  }

  private schedule(): void {
    if (this.scheduled) return;
    this.scheduled = true;
    requestAnimationFrame(() => {
      this.scheduled = false;
      if (this.view.width <= this.view.left) return;
      if (this.pictureIsStale) this.drawPicture(this.pen(this.picture));
      this.pictureIsStale = false;
      const [pen, sounding] = [this.pen(this.overlay), this.sounding()];
      drawPlayhead(pen, this.playhead, sounding);
      drawKeyboard(pen, sounding?.pitch);
      this.onDraw?.();
    });
  }

  private pen(canvas: HTMLCanvasElement, scale?: number): Pen {
    const { view, palette } = this;
    return { context: prepare(canvas, view.width, view.height, scale), view, palette };
  }

  private drawPicture(pen: Pen): void {
    const { salience, notes, flats, melody, range } = this.scene;
    drawRows(pen);
    salience?.draw(pen.context, pen.view, pen.palette.shades);
    if (range) drawRange(pen, range);
    drawNotes(pen, notes);
    if (melody) drawCurve(pen, melody);
    drawNoteNames(pen, notes, flats);
    drawRuler(pen);
  }
}
