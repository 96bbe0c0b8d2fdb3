import type { Method } from "descant";
import { find } from "../shared/dom.ts";
import { signed } from "../shared/format.ts";
import { hzOfKey, keyOfHz, noteName } from "../shared/pitch.ts";
import type { Limits, Refinement } from "./worker.ts";

/** The choice of method, and the sliders that refine a result. */
export class Controls {
  private readonly lowest = find("lowest", HTMLInputElement);
  private readonly highest = find("highest", HTMLInputElement);
  private readonly sensitivity = find("sensitivity", HTMLInputElement);
  private readonly shortest = find("shortest", HTMLInputElement);
  private readonly classic = find("classic", HTMLInputElement);
  private flats = false;

  constructor(onChange: () => void) {
    this.classic.checked = new URLSearchParams(location.search).get("method") === "classic";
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
    form.addEventListener("reset", () => {
      const wasClassic = this.classic.checked;
      setTimeout(() => {
        // Going back to the other method would repeat the analysis.
        if (wasClassic) this.classic.checked = true;
        changed();
      });
    });
  }

  /** A slider that the visitor has moved stays where it is. */
  setDefaults({ minHz, maxHz, minNoteMs }: Limits): void {
    const [min, max] = [minHz, maxHz].map((hz) => String(Math.round(keyOfHz(hz))));
    Object.assign(this.lowest, { min, max, defaultValue: min });
    Object.assign(this.highest, { min, max, defaultValue: max });
    this.shortest.defaultValue = String(minNoteMs);
    this.label();
  }

  spellWith(flats: boolean): void {
    this.flats = flats;
    this.label();
  }

  get method(): Method {
    return this.classic.checked ? "classic" : "neural";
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
