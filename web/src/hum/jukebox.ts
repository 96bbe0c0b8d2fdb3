import { curvesOfMelody, sing } from "../melody/voice.ts";
import { create } from "../shared/dom.ts";
import { showMessage } from "../shared/shell.ts";
import { searcher } from "./searcher.ts";
import type { Song } from "./worker.ts";

interface Sound {
  seconds(): number;
  stop(): void;
}

/** Time for the audio thread to get the curves. */
const LEAD_SECONDS = 0.03;

/** Plays one song at a time: its recording if there is one, and otherwise its melody. */
export class Jukebox {
  onStart?: () => void;
  private context?: AudioContext;
  private turn?: { song: Song; button: HTMLButtonElement; sound?: Sound };

  /** Where it is in `song`, if that is playing. */
  secondsIn({ name, bundled }: Song): number | undefined {
    const { song, sound } = this.turn ?? {};
    return song?.name === name && song.bundled === bundled ? sound?.seconds() : undefined;
  }

  /** A button that plays `song` from `seconds`, and stops it. */
  button(song: Song, seconds: number, label: string): HTMLButtonElement {
    const button = create("button", { className: "quiet sound", ariaLabel: label, ariaPressed: "false" });
    button.addEventListener("click", () => {
      if (this.turn?.button === button) this.stop();
      else void this.play(song, seconds, button);
    });
    return button;
  }

  /** `button` shows as pressed meanwhile. */
  async play(song: Song, seconds: number, button: HTMLButtonElement): Promise<void> {
    this.stop();
    // A browser lets a page make sound only in answer to the visitor.
    const context = (this.context ??= new AudioContext());
    void context.resume();
    const turn: typeof this.turn = (this.turn = { song, button });
    const end = (): void => {
      if (this.turn === turn) this.stop();
    };
    button.ariaPressed = "true";
    try {
      const { melody, recording } = await searcher().call("content", { name: song.name, bundled: song.bundled });
      if (this.turn !== turn) return;
      if (recording) {
        const media = Object.assign(new Audio(URL.createObjectURL(recording)), { currentTime: seconds, onended: end });
        const stop = (): void => {
          media.pause();
          URL.revokeObjectURL(media.src);
        };
        turn.sound = { seconds: () => media.currentTime, stop };
        await media.play();
      } else {
        const when = context.currentTime + LEAD_SECONDS;
        const voice = sing(context.destination, curvesOfMelody(melody), seconds, when);
        turn.sound = { seconds: () => seconds + Math.max(0, context.currentTime - when), stop: () => voice?.stop() };
        if (voice) voice.addEventListener("ended", end);
        else end();
      }
      this.onStart?.();
    } catch (error) {
      if (this.turn === turn) showMessage(`“${song.name}” could not be played: ${(error as Error).message}`);
      end();
    }
  }

  stop(): void {
    if (!this.turn) return;
    this.turn.sound?.stop();
    this.turn.button.ariaPressed = "false";
    this.turn = undefined;
  }

  /** To be called after buttons have been removed, since nothing else could stop their song. */
  dropOrphan(): void {
    if (!this.turn?.button.isConnected) this.stop();
  }
}
