import type { IndexedSong } from "descant/search";
import { Analyzer } from "../melody/analyzer.ts";
import { decode } from "../shared/decode.ts";
import { create, find, onClick } from "../shared/dom.ts";
import { onDrop, onPick } from "../shared/files.ts";
import { clock } from "../shared/format.ts";
import { hideProgress, showProgress } from "../shared/progress.ts";
import { clearMessage, showMessage } from "../shared/shell.ts";
import { extract } from "./extract.ts";
import type { Jukebox } from "./jukebox.ts";
import { searcher } from "./searcher.ts";

/** The files that are being added. */
interface Batch {
  files: File[];
  cancelled: boolean;
}

/** While many files are added, the index is stored no more often than this. */
const SAVE_MS = 2000;
const MAX_REFUSALS_SHOWN = 3;

/** The lists of songs, and the adding and removing of the visitor's. */
export class Library {
  private readonly analyzer = new Analyzer();
  private batch?: Batch;

  constructor(
    private readonly jukebox: Jukebox,
    private readonly onChange: () => void,
  ) {
    const add = (files: File[]): void => void this.addAll(files).catch(showMessage);
    onPick("choose-songs", "song-files", add);
    onDrop(add);
    onClick("cancel", () => {
      if (this.batch) this.batch.cancelled = true;
      this.analyzer.stop();
      this.endBatch();
    });
    onClick("forget", () => this.change(searcher().call("startAfresh")));
    this.save().catch(showMessage);
  }

  private endBatch(): void {
    this.batch = undefined;
    hideProgress();
  }

  private change(done: Promise<void>): void {
    find("choose-songs", HTMLElement).focus({ preventScroll: true });
    done.then(() => this.save()).then(this.onChange, showMessage);
  }

  private async addAll(files: File[]): Promise<void> {
    if (this.batch) {
      this.batch.files.push(...files);
      return;
    }
    const batch: Batch = (this.batch = { files, cancelled: false });
    const refusals: string[] = [];
    clearMessage();
    try {
      let saveAt = performance.now() + SAVE_MS;
      for (const [index, file] of files.entries()) {
        const progress = (share: number): boolean => {
          if (!batch.cancelled) showProgress(`Adding ${file.name}`, (index + share) / files.length);
          return !batch.cancelled;
        };
        if (!progress(0)) break;
        await this.add(file, progress).catch((error: unknown) => refusals.push(describeRefusal(file, error as Error)));
        if (performance.now() < saveAt) continue;
        await this.save();
        saveAt = performance.now() + SAVE_MS;
      }
    } finally {
      if (this.batch === batch) this.endBatch();
    }
    const more = refusals.splice(MAX_REFUSALS_SHOWN).length;
    if (refusals.length) showMessage(refusals.join(" ") + (more ? ` Nor could ${more} more be added.` : ""));
    await this.save();
    this.onChange();
  }

  /** `progress` says whether the song is still wanted. */
  private async add(file: File, progress: (share: number) => boolean): Promise<void> {
    let melody = await searcher().call("melodyOfMidi", file);
    if (!melody) {
      const audio = await decode(file);
      if (progress(0)) melody = await extract(this.analyzer, audio, (seconds) => progress(seconds / audio.duration));
    }
    if (melody && progress(1)) await searcher().call("add", file, melody);
  }

  private async save(): Promise<void> {
    const { own, bundled, trouble } = await searcher().call("save");
    find("unsaved", HTMLElement).hidden = !trouble;
    find("unsaved-text", HTMLElement).textContent = trouble ? `${trouble} Changes last for this visit only.` : "";
    const count = own.length === 1 ? "1 song" : `${own.length} songs`;
    find("own-status", HTMLElement).textContent = own.length
      ? count + (trouble ? "" : ", kept in this browser")
      : "Recordings and MIDI files that you add or drop here are searched too, and stay in this browser.";
    find("own", HTMLElement).replaceChildren(...own.map((song) => this.row(song, false)));
    const tunes = find("bundled", HTMLElement);
    if (!tunes.hasChildNodes()) tunes.append(...bundled.map((song) => this.row(song, true)));
    this.jukebox.dropOrphan();
  }

  private row({ name, seconds }: IndexedSong, bundled: boolean): HTMLLIElement {
    const row = create(
      "li",
      {},
      this.jukebox.button({ name, bundled }, 0, `Play ${name}`),
      create("span", { className: "name", title: name }, name),
      create("span", { className: "length" }, clock(seconds)),
    );
    const onclick = (): void => this.change(searcher().call("remove", name));
    if (!bundled) row.append(create("button", { className: "quiet", ariaLabel: `Remove ${name}`, onclick }, "✕"));
    return row;
  }
}

function describeRefusal({ name }: File, { message }: Error): string {
  // The decoder's messages name the file already.
  return message.startsWith("“") ? message : `“${name}” was not added: ${message.replace(/\.$/, "")}.`;
}
