// Holds the bundled tunes and the visitor's songs, and searches both.
import { isMidi, midiMelody, openIndex, tunes } from "descant/search";
import type { IndexedSong, Match, Melody, SongIndex, Tune } from "descant/search";
import { serve } from "../shared/rpc.ts";
import { OwnSongs } from "./own-songs.ts";

/** A visitor's song may have the name of a bundled one. */
export interface Song {
  name: string;
  bundled: boolean;
}

export interface Listing {
  own: IndexedSong[];
  bundled: IndexedSong[];
  /** Why changes are not being kept. */
  trouble?: string;
}

export type Found = Match & Song;

const TOP = 8;
const HEAD_BYTES = 12;
/** One more than a MIDI file may have, which is enough to have a larger one refused. */
const MIDI_READ_BYTES = 2 ** 24 + 1;

let library: { own: OwnSongs; bundled: SongIndex; tunes: Tune[] } | undefined;

async function opened(): Promise<NonNullable<typeof library>> {
  if (!library) {
    library = { own: await OwnSongs.open(), bundled: await openIndex(), tunes: await tunes() };
    for (const { title, melody } of library.tunes) library.bundled.add(title, melody);
  }
  return library;
}

async function head(file: Blob, bytes: number): Promise<Uint8Array> {
  return new Uint8Array(await file.slice(0, bytes).arrayBuffer());
}

/** The melody of a MIDI file, or nothing for any other. */
async function melodyOfMidi(file: Blob): Promise<Melody | undefined> {
  return (await isMidi(await head(file, HEAD_BYTES))) ? midiMelody(await head(file, MIDI_READ_BYTES)) : undefined;
}

const methods = {
  /** Stores the changes so far, and lists the songs. */
  async save(): Promise<Listing> {
    const { own, bundled } = await opened();
    await own.save();
    return { own: own.index.songs(), bundled: bundled.songs(), trouble: own.trouble };
  },

  melodyOfMidi,

  async add(file: File, melody: Melody): Promise<void> {
    await (await opened()).own.add(file.name, melody, file.slice(0, file.size, file.type));
  },

  async remove(name: string): Promise<void> {
    (await opened()).own.remove(name);
  },

  async startAfresh(): Promise<void> {
    await (await opened()).own.startAfresh();
  },

  async search(query: Melody): Promise<Found[]> {
    const { own, bundled } = await opened();
    // A score does not depend on the rest of the index.
    const found = [own.index, bundled].flatMap((index) =>
      index.search(query, TOP).map((match) => ({ ...match, name: match.song, bundled: index === bundled })),
    );
    return found.sort((a, b) => b.score - a.score).slice(0, TOP);
  },

  /** The finest melody that there is of a song, and its recording if that was kept. */
  async content({ name, bundled }: Song): Promise<{ melody: Melody; recording?: Blob }> {
    const { own, tunes } = await opened();
    const melody = bundled
      ? structuredClone(tunes.find(({ title }) => title === name)?.melody)
      : own.index.melody(name);
    if (!melody) throw new Error(`“${name}” has been removed.`);
    const file = bundled ? undefined : await own.file(name);
    try {
      const written = file && (await melodyOfMidi(file));
      return written ? { melody: written } : { melody, recording: file };
    } catch {
      // The file has been moved or changed since it was picked.
      return { melody };
    }
  },
};

export type HumMethods = typeof methods;

serve(methods);
