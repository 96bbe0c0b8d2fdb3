import type { Method, Salience } from "descant";

/** Salience as bytes, for display. */
export type ShadedSalience = Omit<Salience, "values"> & { values: Uint8Array };

export class Shading {
  private static readonly MEMORY_SECONDS = 8;
  private static readonly QUIET_SHARE = 0.4;
  /** A probability shows from this one up. */
  private static readonly LEAST_PROBABILITY = 2e-5;
  private static readonly FULL_PROBABILITY = 0.1;
  private recentPeak = 0;

  constructor(private readonly method: Method) {}

  shade({ values, ...shape }: Salience): ShadedSalience {
    return { ...shape, values: this.method === "neural" ? this.ofProbability(values) : this.ofSum(values, shape) };
  }

  /** On a logarithmic scale, which shows the pitches that the network weighed and turned down. */
  private ofProbability(values: Float32Array): Uint8Array {
    const { LEAST_PROBABILITY: least, FULL_PROBABILITY: full } = Shading;
    const [bytes, scale] = [new Uint8Array(values.length), 255 / Math.log(full / least)];
    for (let at = 0; at < values.length; at++) {
      if (values[at] > least) bytes[at] = Math.min(255, scale * Math.log(values[at] / least));
    }
    return bytes;
  }

  /** Scales each frame by its own peak, so that a quiet verse shows, but not so far that a rest lights up. */
  private ofSum(values: Float32Array, shape: Omit<Salience, "values">): Uint8Array {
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
    return bytes;
  }
}
