import type { Melody, Transcription } from "descant";
import type { Match } from "descant/search";
import { PianoRoll } from "../plot/piano-roll.ts";
import { create, find } from "../shared/dom.ts";
import { clock } from "../shared/format.ts";
import { showMessage } from "../shared/shell.ts";
import type { Jukebox } from "./jukebox.ts";
import { showOverlay } from "./overlay.ts";
import { searcher } from "./searcher.ts";
import type { Found } from "./worker.ts";

interface Row {
  match: Found;
  element: HTMLLIElement;
  chooser: HTMLButtonElement;
  player: HTMLButtonElement;
}

/** The ranked matches, and the picture of the chosen one. */
export class Results {
  private readonly roll = new PianoRoll(find("roll", HTMLElement));
  private rows: Row[] = [];
  private chosen?: Row;

  constructor(
    private readonly jukebox: Jukebox,
    private readonly transcribe: (melody: Melody) => Promise<Transcription>,
  ) {
    jukebox.onStart = this.roll.onDraw = () => this.followPlaying();
    this.roll.onSeek = (seconds) => {
      if (this.chosen) void jukebox.play(this.chosen.match, seconds, this.chosen.player);
    };
  }

  /** With no matches, only `status` shows. */
  show(status: string, matches: Found[] = []): void {
    this.rows = matches.map((match, index) => this.row(match, index + 1));
    this.chosen = undefined;
    find("status", HTMLElement).textContent = status;
    find("overlay", HTMLElement).hidden = matches.length === 0;
    find("matches", HTMLElement).replaceChildren(...this.rows.map(({ element }) => element));
    this.jukebox.dropOrphan();
    if (matches.length) void this.choose(this.rows[0]);
  }

  private row(match: Found, rank: number): Row {
    const part = (className: string, text = ""): HTMLElement => create("span", { className }, text);
    const chooser = create(
      "button",
      { className: "match", title: match.name },
      part("rank", String(rank)),
      part("name", match.name),
      part("how", describe(match)),
      part("fit"),
      part("score", match.score.toFixed(2)),
    );
    chooser.style.setProperty("--score", String(match.score));
    const player = this.jukebox.button(match, match.start_seconds, `Play ${match.name} from the match`);
    const row = { match, chooser, player, element: create("li", {}, chooser, player) };
    row.element.addEventListener("click", () => void this.choose(row));
    return row;
  }

  private async choose(row: Row): Promise<void> {
    if (this.chosen === row) return;
    this.chosen = row;
    for (const { chooser } of this.rows) chooser.ariaCurrent = chooser === row.chooser ? "true" : null;
    const { name, bundled } = row.match;
    try {
      const { melody } = await searcher().call("content", { name, bundled });
      const song = await this.transcribe(melody);
      if (this.chosen !== row) return;
      find("shown", HTMLElement).textContent = name;
      showOverlay(this.roll, row.match, song, melody.duration_seconds);
    } catch (error) {
      if (this.chosen === row) showMessage(error);
    }
  }

  private followPlaying(): void {
    const seconds = this.chosen && this.jukebox.secondsIn(this.chosen.match);
    if (seconds === undefined) return;
    const { roll } = this;
    const { time } = roll.view;
    // It turns the page only as the playhead leaves, so the visitor can look elsewhere.
    if (roll.playhead <= time.end && seconds > time.end) {
      time.show(seconds);
      roll.redraw();
    }
    roll.movePlayhead(seconds);
  }
}

function describe({ start_seconds, transposition_semitones, tempo_ratio }: Match): string {
  const semitones = Math.round(Math.abs(transposition_semitones));
  const direction = transposition_semitones > 0 ? "higher" : "lower";
  const key = semitones ? `${semitones} semitone${semitones === 1 ? "" : "s"} ${direction}` : "same key";
  return `at ${clock(Math.round(start_seconds))} · ${key} · ${tempo_ratio.toFixed(1)}× speed`;
}
