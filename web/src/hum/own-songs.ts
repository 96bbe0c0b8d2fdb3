import { openIndex, type Melody, type SongIndex } from "descant/search";
import { changeIndex, deleteAll, readFile, readIndex, writeFile } from "./storage.ts";

/** An addition, or without a `song` a removal. */
interface Change {
  name: string;
  song?: { melody: Melody; file: Blob; fingerprint: string };
}

/** The file of a larger song is not kept, so on later visits its melody is played. */
const MAX_KEPT_BYTES = 50e6;

/** The visitor's songs. Changes take effect at once, and `save` repeats them on whatever is stored by then. */
export class OwnSongs {
  /** Why the stored songs could not be read or changed. They are then left untouched. */
  trouble?: string;
  private unsaved: Change[] = [];
  private readonly files = new Map<string, Blob>();

  private constructor(public index: SongIndex) {}

  static async open(): Promise<OwnSongs> {
    const songs = new OwnSongs(await openIndex());
    await songs.withStorage("read", async () => songs.adopt(await openIndex(await readIndex())));
    return songs;
  }

  async add(name: string, melody: Melody, file: Blob): Promise<void> {
    const alone = await openIndex();
    try {
      alone.add(name, melody);
      this.change({ name, song: { melody, file, fingerprint: fingerprint(alone, name) ?? "" } });
    } finally {
      alone.free();
    }
  }

  remove(name: string): void {
    this.change({ name });
  }

  async file(name: string): Promise<Blob | undefined> {
    return this.files.get(name) ?? readFile(name).catch(() => undefined);
  }

  async save(): Promise<void> {
    if (this.unsaved.length === 0) return;
    await this.withStorage("changed", async () => {
      let names: string[] = [];
      await changeIndex(async (stored) => {
        const latest = await openIndex(stored);
        names = this.unsaved.map((change) => apply(change, latest));
        this.adopt(latest);
        return latest.toBytes();
      });
      for (const [at, { song }] of this.unsaved.splice(0).entries()) {
        // A song whose file finds no room can still be searched.
        await writeFile(names[at], song && song.file.size <= MAX_KEPT_BYTES ? song.file : undefined).catch(() => 0);
      }
    });
  }

  /** Deletes what is stored, and stores this visit's changes in its place. */
  async startAfresh(): Promise<void> {
    await deleteAll();
    this.adopt(await openIndex());
    for (const change of this.unsaved) apply(change, this.index);
    await this.withStorage("read", readIndex);
    await this.save();
  }

  private change(change: Change): void {
    const name = apply(change, this.index);
    if (change.song) this.files.set(name, change.song.file);
    else this.files.delete(name);
    this.unsaved.push(change);
  }

  private adopt(index: SongIndex): void {
    this.index.free();
    this.index = index;
  }

  private async withStorage(done: string, use: () => Promise<unknown>): Promise<void> {
    try {
      await use();
      this.trouble = undefined;
    } catch (error) {
      const cause = error instanceof Error ? error.message || error.name : String(error);
      this.trouble = `The saved songs could not be ${done}: ${cause.replace(/\.$/, "")}.`;
    }
  }
}

function fingerprint(index: SongIndex, name: string): string | undefined {
  return index.melody(name)?.hz.join();
}

/** Gives the name that was used. Another song of the same name keeps it, and the new one is numbered. */
function apply({ name, song }: Change, index: SongIndex): string {
  if (!song) {
    index.remove(name);
    return name;
  }
  for (let number = 1; ; number++) {
    const free = number === 1 ? name : `${name} (${number})`;
    if ((fingerprint(index, free) ?? song.fingerprint) !== song.fingerprint) continue;
    index.add(free, song.melody);
    return free;
  }
}
