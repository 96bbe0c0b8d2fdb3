import { find } from "../shared/dom.ts";
import { keyOfHz } from "../shared/pitch.ts";
import { clearMessage, mountShell, showMessage } from "../shared/shell.ts";
import { Follower } from "./follower.ts";
import { Trace } from "./trace.ts";
import { Tuner } from "./tuner.ts";

mountShell("live.html");
const [button, status] = [find("listen", HTMLButtonElement), find("status", HTMLElement)];
const [trace, tuner] = [new Trace(find("roll", HTMLElement)), new Tuner()];

const follower = new Follower({
  onStart(hopSeconds, delaySeconds) {
    clearMessage();
    trace.restart(hopSeconds);
    [button.textContent, button.className] = ["Stop", ""];
    const delay = Math.round(1000 * delaySeconds);
    status.textContent = `Listening. A pitch takes up to ${delay} ms to settle, plus the microphone's own delay.`;
  },
  onPitches(pitches) {
    for (const hz of pitches) {
      const key = hz > 0 ? keyOfHz(hz) : NaN;
      trace.append(key);
      tuner.append(key);
    }
    tuner.show();
    trace.light(tuner.nearest);
  },
  onStop(problem) {
    tuner.rest();
    trace.light(undefined);
    [button.textContent, button.className] = ["Start listening", "primary"];
    status.textContent = "The microphone is off.";
    if (problem) showMessage(problem);
  },
});

button.addEventListener("click", () => follower.toggle());
document.addEventListener("keydown", (event) => {
  if (event.key !== " " || event.target !== document.body) return;
  event.preventDefault();
  if (!event.repeat) follower.toggle();
});
