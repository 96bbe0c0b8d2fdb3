import { find } from "../shared/dom.ts";
import { signed } from "../shared/format.ts";
import { hzOfKey, noteName } from "../shared/pitch.ts";
import type { Refinement } from "./worker.ts";

/** The sliders that refine a result. */
export class Controls {
  private readonly lowest = find("lowest", HTMLInputElement);
  private readonly highest = find("highest", HTMLInputElement);
  private readonly sensitivity = find("sensitivity", HTMLInputElement);
  private readonly shortest = find("shortest", HTMLInputElement);
  private flats = false;

  constructor(onChange: () => void) {
    const form = find("controls", HTMLFormElement);
    const changed = (): void => {
      this.label();
      onChange();
    };
    form.addEventListener("input", ({ target }) => {
      const [lowest, highest] = this.range;
      if (lowest > highest && target === this.lowest) this.highest.valueAsNumber = lowest;
      else if (lowest > highest) this.lowest.valueAsNumber = highest;
      changed();
    });
    // The event comes before the values go back.
    form.addEventListener("reset", () => setTimeout(changed));
  }

  /** A slider that the visitor has moved stays where it is. */
  setDefaults(lowestKey: number, highestKey: number, minNoteMs: number): void {
    const [min, max] = [lowestKey, highestKey].map((key) => String(Math.round(key)));
    Object.assign(this.lowest, { min, max, defaultValue: min });
    Object.assign(this.highest, { min, max, defaultValue: max });
    this.shortest.defaultValue = String(minNoteMs);
    this.label();
  }

  spellWith(flats: boolean): void {
    this.flats = flats;
    this.label();
  }

  get range(): [number, number] {
    return [this.lowest.valueAsNumber, this.highest.valueAsNumber];
  }

  get refinement(): Refinement {
    const [lowest, highest] = this.range;
    return {
      minHz: hzOfKey(lowest - 0.5),
      maxHz: hzOfKey(highest + 0.5),
      sensitivity: this.sensitivity.valueAsNumber / Number(this.sensitivity.max),
      minNoteMs: this.shortest.valueAsNumber,
    };
  }

  private label(): void {
    const labels: [HTMLInputElement, (value: number) => string][] = [
      [this.lowest, (key) => noteName(key, this.flats)],
      [this.highest, (key) => noteName(key, this.flats)],
      [this.sensitivity, (value) => (value ? signed(value) : "Normal")],
      [this.shortest, (value) => `${value} ms`],
    ];
    for (const [slider, describe] of labels) {
      find(`${slider.id}-value`, HTMLElement).textContent = slider.ariaValueText = describe(slider.valueAsNumber);
    }
  }
}
