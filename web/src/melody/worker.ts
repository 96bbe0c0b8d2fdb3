// Holds the module and the analysis of one song.
import { defaults, memoryBytes, open } from "descant";
import type { Descant, DeviceChoice, DeviceUsed, Melody, MelodyStream, Method, Transcription } from "descant";
import { Shading, type ShadedSalience } from "../plot/shading.ts";
import { serve } from "../shared/rpc.ts";

/** What the visitor can change after the analysis. What is left out keeps its default. */
export interface Refinement {
  minHz?: number;
  maxHz?: number;
  /** From -1 to 1. Higher calls more of the song melody. */
  sensitivity: number;
  minNoteMs?: number;
}

/** What a refinement starts from. */
export type Limits = Required<Omit<Refinement, "sensitivity">>;

export type FileKind = "midi" | "notes" | "curve";

/** How far the ends of the sensitivity move the voicing threshold, as a share of it. */
const THRESHOLD_REACH = 0.9;
/** How far they move the classic method's margin. */
const MARGIN_REACH = 1.2;

let device: { choice: DeviceChoice; descant: Descant } | undefined;
let song: { descant: Descant; method: Method; stream: MelodyStream; shading: Shading } | undefined;
/** The latest melody, and what it was tracked with. The shortest note does not affect it. */
let tracked: { key: string; melody: Melody } | undefined;

function current(): NonNullable<typeof song> {
  if (!song) throw new Error("No song is open.");
  return song;
}

function takeSalience(): ShadedSalience {
  tracked = undefined;
  return current().shading.shade(current().stream.takeSalience());
}

async function track({ minHz, maxHz, sensitivity }: Refinement): Promise<Melody> {
  const key = JSON.stringify([minHz, maxHz, sensitivity]);
  if (tracked?.key !== key) {
    const { tracking } = (await defaults()).settings;
    if (current().method === "classic") tracking.voicing_margin += MARGIN_REACH * sensitivity;
    else tracking.voicing_threshold *= 1 - THRESHOLD_REACH * sensitivity;
    tracked = { key, melody: await current().stream.track({ min_hz: minHz, max_hz: maxHz, tracking }) };
  }
  return tracked.melody;
}

const methods = {
  async begin(choice: DeviceChoice, method: Method, sampleRate: number) {
    song?.stream.free();
    song = tracked = undefined;
    if (device?.choice !== choice) {
      const descant = await open({ device: choice });
      device?.descant.free();
      device = { choice, descant };
    }
    const { descant } = device;
    const stream = await descant.stream(sampleRate, { method }, { salience: true });
    song = { descant, method, stream, shading: new Shading(method) };
    const {
      settings: { salience },
      notes,
    } = await defaults();
    const limits: Limits = { minHz: salience.min_hz, maxHz: salience.max_hz, minNoteMs: notes.min_note_ms };
    return { device: descant.device, threads: descant.threads, limits };
  },

  async push(channels: Float32Array[]): Promise<ShadedSalience> {
    await current().stream.push(channels);
    return takeSalience();
  },

  async finish(): Promise<ShadedSalience> {
    await current().stream.finish();
    return takeSalience();
  },

  /** With `"auto"`, this is known only once the song is analysed. */
  device(): DeviceUsed {
    return current().descant.device;
  },

  async result(refinement: Refinement): Promise<Transcription & { melody: Melody }> {
    const melody = await track(refinement);
    const transcription = await current().descant.notes(melody, { min_note_ms: refinement.minNoteMs });
    return { ...transcription, melody: structuredClone(melody) };
  },

  /** The notes of any other melody. */
  notes(melody: Melody): Promise<Transcription> {
    return current().descant.notes(melody);
  },

  async file(kind: FileKind, refinement: Refinement, pitchBends: boolean): Promise<Blob> {
    const [{ descant }, melody] = [current(), await track(refinement)];
    const options = { min_note_ms: refinement.minNoteMs, pitch_bends: pitchBends };
    if (kind === "midi") return new Blob([await descant.midi(melody, options)], { type: "audio/midi" });
    const rows = await (kind === "notes" ? descant.notesCsv(melody, options) : descant.csv(melody));
    return new Blob([rows], { type: "text/csv" });
  },

  memoryBytes,
};

export type MelodyMethods = typeof methods;

serve(methods);
