import { find } from "./dom.ts";
import { clock } from "./format.ts";
import { openMicrophone, type Microphone } from "./microphone.ts";
import { clearMessage, showMessage } from "./shell.ts";

/** The record button. */
export class Recorder {
  private readonly button = find("record", HTMLButtonElement);
  private readonly label = find("record-label", HTMLElement);
  private readonly idleLabel = this.label.textContent;
  private microphone?: Microphone;
  private opening = false;
  private blocks: Float32Array<ArrayBuffer>[] = [];
  private length = 0;

  constructor(
    private readonly maxSeconds: number,
    private readonly listener: { onStart(): void; onRecorded(audio: AudioBuffer): void },
  ) {
    this.button.addEventListener("click", () => {
      if (this.microphone) this.stop();
      else if (!this.opening) void this.start();
    });
  }

  private async start(): Promise<void> {
    this.opening = true;
    try {
      this.microphone = await openMicrophone({ onBlock: (block) => this.add(block), onEnd: () => this.stop() });
      clearMessage();
      this.button.classList.add("recording");
      this.label.textContent = "Stop 0:00";
      this.listener.onStart();
    } catch (error) {
      showMessage(error);
    }
    this.opening = false;
  }

  private add(block: Float32Array<ArrayBuffer>): void {
    if (!this.microphone) return;
    this.blocks.push(block);
    this.length += block.length;
    const seconds = this.length / this.microphone.sampleRate;
    const peak = block.reduce((peak, sample) => Math.max(peak, Math.abs(sample)), 0);
    this.button.style.setProperty("--level", Math.sqrt(Math.min(1, peak)).toFixed(2));
    this.label.textContent = `Stop ${clock(seconds)}`;
    if (seconds >= this.maxSeconds) this.stop();
  }

  private stop(): void {
    const { microphone, blocks, length } = this;
    if (!microphone) return;
    microphone.close();
    [this.microphone, this.blocks, this.length] = [undefined, [], 0];
    this.button.classList.remove("recording");
    this.label.textContent = this.idleLabel;
    if (length === 0) {
      showMessage("Nothing was recorded.");
      return;
    }
    const audio = new AudioBuffer({ length, sampleRate: microphone.sampleRate });
    let start = 0;
    for (const block of blocks) {
      audio.copyToChannel(block, 0, start);
      start += block.length;
    }
    this.listener.onRecorded(audio);
  }
}
