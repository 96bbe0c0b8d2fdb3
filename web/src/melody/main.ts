import { decode } from "../shared/decode.ts";
import { onClick } from "../shared/dom.ts";
import { hideProgress, showProgress } from "../shared/progress.ts";
import { Recorder } from "../shared/recorder.ts";
import { clearMessage, mountShell, showMessage } from "../shared/shell.ts";
import { listenForFiles } from "./files.ts";
import { Studio } from "./studio.ts";

const MAX_RECORDED_SECONDS = 600;

mountShell("index.html");
const studio = new Studio();
/** The file that is being decoded. The open song stays until that has worked. */
let decoding: object | undefined;

async function openFile(arriving: File | Promise<File>): Promise<void> {
  const ticket = (decoding = {});
  clearMessage();
  showProgress("Decoding");
  try {
    const file = await arriving;
    const audio = await decode(file);
    if (decoding === ticket) openAudio(file.name, audio);
  } catch (error) {
    if (decoding !== ticket) return;
    decoding = undefined;
    hideProgress();
    showMessage(error);
  }
}

function openAudio(name: string, audio: AudioBuffer): void {
  decoding = undefined;
  void studio.open(name, audio);
}

listenForFiles((file) => void openFile(file));
new Recorder(MAX_RECORDED_SECONDS, {
  onStart: () => studio.player.pause(),
  onRecorded: (audio) => openAudio("Recording", audio),
});
onClick("cancel", () => {
  if (decoding) hideProgress();
  else studio.analyzer.stop();
  decoding = undefined;
});
// The module loads while the visitor looks for a song. If it cannot, opening one says so.
studio.analyzer.worker.call("memoryBytes").catch(() => undefined);
