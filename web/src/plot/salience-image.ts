import { keyOfHz } from "../shared/pitch.ts";
import type { ShadedSalience } from "./shading.ts";
import type { Viewport } from "./viewport.ts";

/** Columns of one resolution, in pages so that growing never copies them. */
class Level {
  private static readonly PAGE = 512;
  columns = 0;
  private readonly pages: Uint8Array[] = [];

  constructor(private readonly bins: number) {}

  column(index: number): Uint8Array {
    const start = (index % Level.PAGE) * this.bins;
    return this.pages[Math.floor(index / Level.PAGE)].subarray(start, start + this.bins);
  }

  addColumn(): Uint8Array {
    if (this.columns % Level.PAGE === 0) this.pages.push(new Uint8Array(Level.PAGE * this.bins));
    return this.column(this.columns++);
  }
}

/** A growing salience at every halving of its time resolution, so that drawing costs the same at any zoom. */
export class SalienceImage {
  readonly lowestKey: number;
  readonly highestKey: number;
  private readonly keysPerBin: number;
  private readonly hopSeconds: number;
  private readonly bins: number;
  private readonly levels: Level[] = [];
  private readonly scratch = document.createElement("canvas");

  constructor(shape: Omit<ShadedSalience, "values">) {
    this.bins = shape.bins;
    this.hopSeconds = shape.hop_seconds;
    this.keysPerBin = shape.cents_per_bin / 100;
    this.lowestKey = keyOfHz(shape.lowest_hz);
    this.highestKey = this.lowestKey + (shape.bins - 1) * this.keysPerBin;
  }

  append({ values }: ShadedSalience): void {
    for (let start = 0; start < values.length; start += this.bins) {
      this.level(0)
        .addColumn()
        .set(values.subarray(start, start + this.bins));
      for (let depth = 0; this.level(depth).columns % 2 === 0; depth++) {
        const finer = this.level(depth);
        const [first, second] = [finer.column(finer.columns - 2), finer.column(finer.columns - 1)];
        const mean = this.level(depth + 1).addColumn();
        for (let bin = 0; bin < mean.length; bin++) mean[bin] = (first[bin] + second[bin] + 1) >> 1;
      }
    }
  }

  draw(context: CanvasRenderingContext2D, view: Viewport, shades: Uint32Array): void {
    const depth = Math.max(0, Math.ceil(Math.log2(1 / (view.pixelsPerSecond * this.hopSeconds)) - 0.5));
    const level = this.level(depth);
    const seconds = this.hopSeconds * 2 ** depth;
    const first = Math.max(0, Math.floor(view.time.start / seconds) - 1);
    const columns = Math.min(level.columns, Math.ceil(view.time.end / seconds) + 2) - first;
    const lowest = Math.max(0, Math.floor((view.keys.start - this.lowestKey) / this.keysPerBin) - 1);
    const bins = Math.min(this.bins, Math.ceil((view.keys.end - this.lowestKey) / this.keysPerBin) + 2) - lowest;
    if (columns <= 0 || bins <= 0) return;

    // Each column becomes a row of pixels, which reads and writes memory in order. The transform turns it back.
    const image = new ImageData(bins, columns);
    const pixels = new Uint32Array(image.data.buffer);
    for (let row = 0; row < columns; row++) {
      const column = level.column(first + row);
      for (let bin = 0; bin < bins; bin++) pixels[row * bins + bin] = shades[column[lowest + bin]];
    }
    [this.scratch.width, this.scratch.height] = [bins, columns];
    this.scratch.getContext("2d")?.putImageData(image, 0, 0);
    const x = view.x(first * seconds - this.hopSeconds / 2);
    const y = view.y(this.lowestKey + (lowest - 0.5) * this.keysPerBin);
    context.save();
    context.transform(0, -this.keysPerBin * view.pixelsPerKey, seconds * view.pixelsPerSecond, 0, x, y);
    context.drawImage(this.scratch, 0, 0);
    context.restore();
  }

  private level(depth: number): Level {
    while (this.levels.length <= depth) this.levels.push(new Level(this.bins));
    return this.levels[depth];
  }
}
