import type { Salience } from "descant";

/** Salience as bytes, for display. */
export type ShadedSalience = Omit<Salience, "values"> & { values: Uint8Array };

/** Scales each frame by its own peak, so that a quiet verse shows, but not so far that a rest lights up. */
export class Shading {
  private static readonly MEMORY_SECONDS = 8;
  private static readonly QUIET_SHARE = 0.4;
  private recentPeak = 0;

  shade({ values, ...shape }: Salience): ShadedSalience {
    const bytes = new Uint8Array(values.length);
    const decay = Math.exp(-shape.hop_seconds / Shading.MEMORY_SECONDS);
    for (let start = 0; start < values.length; start += shape.bins) {
      const end = start + shape.bins;
      let peak = Number.MIN_VALUE;
      for (let at = start; at < end; at++) if (values[at] > peak) peak = values[at];
      this.recentPeak = Math.max(peak, this.recentPeak * decay);
      const scale = 255 / Math.max(peak, Shading.QUIET_SHARE * this.recentPeak, 1e-6);
      for (let at = start; at < end; at++) bytes[at] = values[at] * scale;
    }
    return { ...shape, values: bytes };
  }
}
