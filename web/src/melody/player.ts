import { clamp } from "../shared/format.ts";
import { curvesOfKey, sing, type Curves } from "./voice.ts";

/** The gains of the original and of the melody. */
export const MIXES = { original: [1, 0], both: [0.55, 1], melody: [0, 1] };
export type Mix = keyof typeof MIXES;

/** Time for the audio thread to get both sources, so that they start together. */
const LEAD_SECONDS = 0.03;

interface Output {
  context: AudioContext;
  original: GainNode;
  melody: GainNode;
}

/** Plays a song and its melody on one clock. */
export class Player {
  /** It started, stopped or jumped. */
  onChange?: () => void;
  private output?: Output;
  private audio?: AudioBuffer;
  private curves?: Curves;
  private mix: Mix = "both";
  /** Where in the song it is paused, or last started. */
  private from = 0;
  private run?: { startedAt: number; source: AudioBufferSourceNode; voice?: OscillatorNode };

  get playing(): boolean {
    return this.run !== undefined;
  }

  /** What is being heard, which trails what is being computed. */
  get seconds(): number {
    if (!this.run || !this.output) return this.from;
    const { currentTime, outputLatency } = this.output.context;
    const played = Math.max(0, currentTime - (outputLatency || 0) - this.run.startedAt);
    return Math.min(this.from + played, this.audio?.duration ?? 0);
  }

  load(audio: AudioBuffer): void {
    this.pause();
    [this.audio, this.curves] = [audio, undefined];
    this.seek(0);
  }

  play(): void {
    if (!this.audio || this.run) return;
    const { context, original } = this.open();
    if (this.from >= this.audio.duration - 0.01) this.from = 0;
    const source = new AudioBufferSourceNode(context, { buffer: this.audio });
    source.connect(original);
    source.onended = () => this.seek(Infinity);
    this.run = { startedAt: context.currentTime + LEAD_SECONDS, source };
    source.start(this.run.startedAt, this.from);
    this.setMelody(this.curves);
    this.onChange?.();
  }

  pause(): void {
    if (!this.run) return;
    this.from = this.seconds;
    const { source, voice } = this.run;
    source.onended = null;
    source.stop();
    source.disconnect();
    voice?.stop();
    this.run = undefined;
    this.onChange?.();
  }

  toggle(): void {
    if (this.playing) this.pause();
    else this.play();
  }

  seek(seconds: number): void {
    const [wasPlaying, duration] = [this.playing, this.audio?.duration ?? 0];
    this.pause();
    this.from = clamp(seconds, 0, duration);
    if (wasPlaying && seconds < duration - 0.01) this.play();
    this.onChange?.();
  }

  /** Takes effect at once, without interrupting the song. */
  setMelody(curves: Curves | undefined): void {
    this.curves = curves;
    if (!this.run || !this.output || !curves) return;
    const when = Math.max(this.run.startedAt, this.output.context.currentTime + LEAD_SECONDS);
    this.run.voice?.stop(when);
    this.run.voice = sing(this.output.melody, curves, this.from + when - this.run.startedAt, when);
  }

  setMix(mix: Mix): void {
    this.mix = mix;
    if (!this.output) return;
    const { context, original, melody } = this.output;
    [original, melody].forEach(({ gain }, index) => gain.setTargetAtTime(MIXES[mix][index], context.currentTime, 0.01));
  }

  strike(key: number): void {
    const { context } = this.open();
    sing(context.destination, curvesOfKey(key), 0, context.currentTime + LEAD_SECONDS);
  }

  /** A browser lets a page make sound only after the visitor has done something. */
  private open(): Output {
    if (!this.output) {
      const context = new AudioContext();
      const [original, melody] = MIXES[this.mix].map((gain) => new GainNode(context, { gain }));
      original.connect(context.destination);
      melody.connect(context.destination);
      this.output = { context, original, melody };
    }
    void this.output.context.resume();
    return this.output;
  }
}
