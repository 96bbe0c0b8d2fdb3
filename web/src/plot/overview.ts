import { prepare } from "./canvas.ts";
import type { PianoRoll } from "./piano-roll.ts";

/** The whole song in a strip, which scrolls the roll. */
export class Overview {
  constructor(
    private readonly canvas: HTMLCanvasElement,
    private readonly roll: PianoRoll,
  ) {
    const { time } = roll.view;
    const secondsAt = (event: PointerEvent): number => (event.offsetX / canvas.clientWidth) * roll.scene.seconds;
    let grip = 0;
    const drag = (event: PointerEvent): void => {
      if (!canvas.hasPointerCapture(event.pointerId)) return;
      time.show(secondsAt(event) - grip);
      roll.moved();
    };
    canvas.addEventListener("pointermove", drag);
    canvas.addEventListener("pointerdown", (event) => {
      canvas.setPointerCapture(event.pointerId);
      grip = secondsAt(event) - time.start;
      if (grip < 0 || grip > time.length) grip = time.length / 2;
      drag(event);
    });
  }

  draw(): void {
    const { clientWidth: width, clientHeight: height } = this.canvas;
    const { scene, palette, view, playhead } = this.roll;
    const context = prepare(this.canvas, width, height);
    const scale = width / scene.seconds;
    context.fillStyle = palette.blackRow;
    context.fillRect(0, 0, width, height);
    const window = [view.time.start * scale, 1, Math.max(4, view.time.length * scale), height - 2] as const;
    context.fillStyle = palette.card;
    context.fillRect(...window);

    const pitches = scene.notes.map((note) => note.pitch);
    const [lowest, highest] = [Math.min(...pitches) - 1, Math.max(...pitches) + 1];
    context.fillStyle = palette.note;
    for (const { onset_seconds, offset_seconds, pitch } of scene.notes) {
      const y = 3 + ((highest - pitch) / (highest - lowest)) * (height - 8);
      context.fillRect(onset_seconds * scale, y, Math.max(1, (offset_seconds - onset_seconds) * scale), 2);
    }
    context.strokeStyle = palette.faint;
    context.beginPath();
    context.roundRect(window[0] + 0.5, 1.5, window[2] - 1, height - 3, 4);
    context.stroke();
    context.fillStyle = palette.ink;
    context.fillRect(playhead * scale - 0.75, 0, 1.5, height);
  }
}
