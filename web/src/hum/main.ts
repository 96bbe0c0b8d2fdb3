import type { Melody } from "descant";
import { Analyzer } from "../melody/analyzer.ts";
import { decode } from "../shared/decode.ts";
import { onPick } from "../shared/files.ts";
import { Recorder } from "../shared/recorder.ts";
import { clearMessage, mountShell, showMessage } from "../shared/shell.ts";
import { extract } from "./extract.ts";
import { Jukebox } from "./jukebox.ts";
import { Library } from "./library.ts";
import { Results } from "./results.ts";
import { searcher } from "./searcher.ts";

/** As much as a search uses. */
const MAX_HUM_SECONDS = 20;
/** A file may start with some silence. */
const MAX_FILE_SECONDS = 60;

interface Query {
  name: string;
  /** Once it has been analysed. */
  melody?: Melody;
}

mountShell("hum.html");
// A hum is too short to repay opening a GPU.
const analyzer = new Analyzer("cpu");
const jukebox = new Jukebox();
const results = new Results(jukebox, (melody) => analyzer.worker.call("notes", melody));
/** The latest one. */
let query: Query | undefined;
/** The latest one that found matches, which come back if a later one is refused. */
let answered: Query | undefined;

async function open(name: string, arriving: AudioBuffer | Promise<AudioBuffer>): Promise<void> {
  const current: Query = (query = { name });
  clearMessage();
  results.show("Searching…");
  try {
    const audio = await arriving;
    if (query !== current) return;
    current.melody = await extract(analyzer, audio, (seconds) => {
      if (seconds >= MAX_FILE_SECONDS) analyzer.stop();
    });
    if (query === current) await search();
  } catch (error) {
    if (query === current) refuse(error);
  }
}

async function search(): Promise<void> {
  const current = query;
  if (!current?.melody) return;
  try {
    const found = await searcher().call("search", structuredClone(current.melody));
    if (query !== current) return;
    answered = current;
    results.show(`Best match for ${current.name}: ${found[0].name}`, found);
  } catch (error) {
    if (query !== current) return;
    const isRefusal = error instanceof Error && error.name === "InputError";
    refuse(isRefusal ? `${error.message.replace(/^the query/, "That sound")}.` : error);
  }
}

function refuse(problem: unknown): void {
  if (query === answered) answered = undefined;
  query = answered;
  showMessage(problem);
  if (query) void search();
  else results.show("Nothing to search for. Hum five to ten seconds of a tune, close to the microphone.");
}

new Library(jukebox, () => void search());
new Recorder(MAX_HUM_SECONDS, { onStart: () => jukebox.stop(), onRecorded: (audio) => void open("your hum", audio) });
onPick("choose-query", "query-file", ([file]) => void open(`“${file.name}”`, decode(file)));
// The module loads while the visitor draws breath. If it cannot, a search says so.
analyzer.worker.call("memoryBytes").catch(() => undefined);
