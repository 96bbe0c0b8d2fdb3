import { clamp } from "../shared/format.ts";

/** A window that slides and zooms along one axis. */
export class Span {
  start = 0;
  length = 1;
  private least = 0;
  private most = 1;

  constructor(private readonly shortest: number) {}

  get end(): number {
    return this.start + this.length;
  }

  limit(least: number, most: number): void {
    [this.least, this.most] = [least, most];
    this.show(this.start, this.length);
  }

  show(start: number, length = this.length): void {
    this.length = Math.min(Math.max(length, this.shortest), this.most - this.least);
    this.start = clamp(start, this.least, this.most - this.length);
  }

  /** Magnifies by `factor`, keeping `anchor` in its place. */
  zoom(factor: number, anchor = this.start + this.length / 2): void {
    const share = (anchor - this.start) / this.length;
    this.show(this.start, this.length / factor);
    this.show(anchor - share * this.length);
  }
}

/** Which times and keys are in view, and where they fall in CSS pixels. */
export class Viewport {
  readonly time = new Span(0.5);
  readonly keys = new Span(8);
  /** The ruler lies above this. */
  readonly top = 24;
  width = 1;
  height = 1;

  /** The keyboard lies left of this. */
  get left(): number {
    return this.width < 600 ? 40 : 60;
  }

  get pixelsPerSecond(): number {
    return (this.width - this.left) / this.time.length;
  }

  get pixelsPerKey(): number {
    return (this.height - this.top) / this.keys.length;
  }

  x(seconds: number): number {
    return this.left + (seconds - this.time.start) * this.pixelsPerSecond;
  }

  y(key: number): number {
    return this.height - (key - this.keys.start) * this.pixelsPerKey;
  }

  secondsAt(x: number): number {
    return this.time.start + (x - this.left) / this.pixelsPerSecond;
  }

  keyAt(y: number): number {
    return this.keys.start + (this.height - y) / this.pixelsPerKey;
  }

  /** Every key of which some part may show. */
  visibleKeys(): number[] {
    const lowest = Math.max(0, Math.floor(this.keys.start) - 1);
    return Array.from({ length: Math.ceil(this.keys.length) + 3 }, (_, index) => lowest + index);
  }
}
