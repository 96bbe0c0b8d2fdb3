import { find } from "../shared/dom.ts";
import { signed } from "../shared/format.ts";
import { hzOfKey, noteName } from "../shared/pitch.ts";

/** The reading is the median of this many frames, about one swing of vibrato. */
const FRAMES = 19;
const IN_TUNE_CENTS = 10;
/** A screen reader hears of a note once it has been held for this many frames. */
const SPOKEN_FRAMES = 40;

/** The note's name, and how far the pitch is from it. In a rest the last reading stays, greyed. */
export class Tuner {
  /** The nearest key, unless nothing sounds. */
  nearest?: number;
  private recent: number[] = [];
  private key = NaN;
  private heldFrames = 0;

  /** Takes the next frame's key, or NaN. */
  append(key: number): void {
    this.recent = [...this.recent.slice(1 - FRAMES), key];
    const sounding = this.recent.filter(Boolean).sort((a, b) => a - b);
    this.key = sounding.length > FRAMES / 2 ? sounding[sounding.length >> 1] : NaN;
    const nearest = Math.round(this.key) || undefined;
    this.heldFrames = nearest === this.nearest ? this.heldFrames + 1 : 0;
    this.nearest = nearest;
    if (nearest && this.heldFrames === SPOKEN_FRAMES) {
      find("spoken", HTMLElement).textContent = `${noteName(nearest)}, ${signed(100 * (this.key - nearest))} cents`;
    }
  }

  rest(): void {
    [this.recent, this.nearest] = [[], undefined];
    this.show();
  }

  show(): void {
    const [{ key, nearest }, tuner] = [this, find("tuner", HTMLElement)];
    tuner.classList.toggle("resting", !nearest);
    if (!nearest) return;
    const cents = Math.round(100 * (key - nearest));
    tuner.classList.toggle("in-tune", Math.abs(cents) <= IN_TUNE_CENTS);
    tuner.style.setProperty("--cents", String(cents));
    find("note", HTMLElement).textContent = noteName(nearest);
    find("cents", HTMLElement).textContent = `${signed(cents)} ¢`;
    find("hz", HTMLElement).textContent = `${hzOfKey(key).toFixed(1)} Hz`;
  }
}
