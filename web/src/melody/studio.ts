import type { Melody, Method, Transcription } from "descant";
import { PianoRoll } from "../plot/piano-roll.ts";
import { SalienceImage } from "../plot/salience-image.ts";
import { find, onClick, save } from "../shared/dom.ts";
import { clock } from "../shared/format.ts";
import { prefersFlats } from "../shared/pitch.ts";
import { hideProgress, showProgress } from "../shared/progress.ts";
import { showMessage } from "../shared/shell.ts";
import { Analyzer, type AnalysisListener } from "./analyzer.ts";
import { Controls } from "./controls.ts";
import { Player } from "./player.ts";
import { describeNotes, describeOutcome } from "./summary.ts";
import { connectTransport } from "./transport.ts";
import { curvesOfMelody, curvesOfNotes } from "./voice.ts";
import type { FileKind } from "./worker.ts";

interface Song {
  name: string;
  audio: AudioBuffer;
  method: Method;
  /** Whether the worker holds its analysis, whole or in part. */
  tracked: boolean;
  finished: boolean;
  result?: Transcription & { melody: Melody };
}

const ENDINGS: Record<FileKind, string> = { midi: ".mid", notes: ".notes.csv", curve: ".csv" };
/** A new song opens at this zoom, at which notes have room for their names. */
const PIXELS_PER_SECOND = 90;
const LEAST_OPENING_SECONDS = 6;
/** While the analysis runs, a provisional melody is tracked no more often than this. */
const PROVISIONAL_MS = 400;

/** The open song: its analysis, its picture and its sound. */
export class Studio {
  readonly analyzer = new Analyzer();
  readonly player = new Player();
  private readonly roll = new PianoRoll(find("roll", HTMLElement));
  private readonly controls = new Controls(() => {
    const { song } = this;
    void (song && song.method !== this.controls.method ? this.analyze(song.name, song.audio) : this.refresh());
  });
  private readonly snap = find("snap", HTMLInputElement);
  private readonly downloads = find("downloads", HTMLFieldSetElement);
  private song?: Song;
  private refreshing?: Promise<void>;
  private stale = false;
  private keysFollowNotes = true;

  constructor() {
    connectTransport(this.roll, this.player);
    this.snap.addEventListener("change", () => this.updateVoice());
    for (const kind of ["midi", "notes", "curve"] as const) {
      onClick(`save-${kind}`, () => {
        const { checked } = find("bends", HTMLInputElement);
        this.download(ENDINGS[kind], this.analyzer.worker.call("file", kind, this.controls.refinement, checked));
      });
    }
    onClick("save-picture", () => this.download(".png", this.roll.png()));
  }

  open(name: string, audio: AudioBuffer): Promise<void> {
    this.present(name, audio);
    return this.analyze(name, audio);
  }

  /** The view and the playing go on as they are, so that the methods can be compared. */
  private async analyze(name: string, audio: AudioBuffer): Promise<void> {
    const song: Song = (this.song = { name, audio, method: this.controls.method, tracked: false, finished: false });
    find("facts", HTMLElement).textContent = find("status", HTMLElement).textContent = "";
    this.downloads.disabled = true;
    this.roll.show({ notes: [], melody: undefined });
    showProgress("Finding the melody", 0);
    try {
      const outcome = await this.analyzer.analyze(audio, song.method, this.listener(song, audio.duration));
      if (!outcome) return;
      song.finished = true;
      await this.refresh();
      const memory = await this.analyzer.worker.call("memoryBytes");
      if (this.song !== song) return;
      const status = find("status", HTMLElement);
      status.textContent = describeOutcome(outcome, audio.duration);
      status.title = `${(memory / 2 ** 20).toFixed(1)} MiB of WebAssembly memory`;
      this.downloads.disabled = false;
    } catch (error) {
      if (this.song !== song) return;
      song.tracked = false;
      showMessage(`“${name}” could not be analysed: ${error instanceof Error ? error.message : String(error)}`);
    }
    hideProgress();
  }

  private present(name: string, audio: AudioBuffer): void {
    find("page", HTMLElement).dataset.state = "song";
    find("title", HTMLElement).textContent = name;
    find("length", HTMLElement).textContent = `/ ${clock(audio.duration)}`;
    document.title = `${name} · Descant`;

    const element = find("roll", HTMLElement);
    this.roll.show({ seconds: audio.duration, notes: [], melody: undefined, salience: undefined, range: undefined });
    const fitting = Math.max(LEAST_OPENING_SECONDS, element.clientWidth / PIXELS_PER_SECOND);
    this.roll.view.time.show(0, audio.duration < 1.5 * fitting ? audio.duration : fitting);
    this.roll.fitKeys();
    this.keysFollowNotes = true;
    this.player.load(audio);
    element.focus({ preventScroll: true, focusVisible: false });
  }

  private listener(song: Song, duration: number): AnalysisListener {
    let image: SalienceImage | undefined;
    let provisionalAt = 0;
    return {
      onBegin: (limits) => {
        image = undefined;
        this.controls.setDefaults(limits);
      },
      onSalience: (block, secondsDone) => {
        image ??= new SalienceImage(block);
        image.append(block);
        song.tracked = true;
        this.roll.show({ salience: image });
        showProgress(`Finding the melody: ${clock(secondsDone)} of ${clock(duration)}`, secondsDone / duration);
        if (performance.now() > provisionalAt) {
          provisionalAt = performance.now() + PROVISIONAL_MS;
          void this.refresh();
        }
      },
      onGpuFailure: ({ message }) => {
        song.tracked = false;
        showMessage(`Descant has moved to the CPU, because ${message.replace(/\.$/, "")}.`);
      },
    };
  }

  /** Shows the result for the controls as they stand. Requests that arrive meanwhile become one. */
  private refresh(): Promise<void> {
    this.stale = true;
    this.refreshing ??= this.catchUp().finally(() => (this.refreshing = undefined));
    return this.refreshing;
  }

  private async catchUp(): Promise<void> {
    while (this.stale && this.song?.tracked) {
      const { song } = this;
      const [{ finished }, { range, refinement }] = [song, this.controls];
      this.stale = false;
      const result = await this.analyzer.worker.call("result", refinement).catch((error: unknown) => {
        // Until it has finished, the analysis reports its own failures.
        if (finished && this.song === song) showMessage(error);
      });
      if (!result || this.song !== song) continue;
      song.result = result;
      const flats = prefersFlats(result.notes);
      this.roll.show({ notes: result.notes, melody: result.melody, flats, range });
      this.controls.spellWith(flats);
      if (this.keysFollowNotes) this.roll.fitKeys();
      this.keysFollowNotes &&= !finished;
      if (finished) find("facts", HTMLElement).textContent = describeNotes(result, flats);
      this.updateVoice();
    }
  }

  private updateVoice(): void {
    const result = this.song?.result;
    if (!result) return;
    this.player.setMelody(this.snap.checked ? curvesOfNotes(result.melody, result) : curvesOfMelody(result.melody));
  }

  private download(ending: string, file: Promise<Blob>): void {
    const stem = this.song?.name.replace(/\.[^.\s]{1,5}$/, "") || "melody";
    file.then((file) => save(stem + ending, file), showMessage);
  }
}
