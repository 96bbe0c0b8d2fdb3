// Playing, seeking and zooming, by button and by key.
import { Overview } from "../plot/overview.ts";
import type { PianoRoll } from "../plot/piano-roll.ts";
import { create, find, onClick } from "../shared/dom.ts";
import { clock, signed } from "../shared/format.ts";
import { keyOfHz, noteName } from "../shared/pitch.ts";
import type { Mix, Player } from "./player.ts";

const ZOOM_STEP = 1.6;
/** The playhead turns the page when it comes within this share of the edge. */
const PAGE_MARGIN = 0.06;

export function connectTransport(roll: PianoRoll, player: Player): void {
  const { time, keys } = roll.view;
  const overview = new Overview(find("overview", HTMLCanvasElement), roll);
  const playButton = find("play", HTMLButtonElement);
  const inView = (seconds: number): boolean => seconds >= time.start && seconds <= time.end;
  let following = true;

  function showPlayhead(): void {
    const { seconds } = player;
    const nearsEdge = player.playing && time.end < roll.scene.seconds && seconds > time.end - PAGE_MARGIN * time.length;
    if (following && (nearsEdge || !inView(seconds))) {
      time.show(seconds - PAGE_MARGIN * time.length);
      roll.redraw();
    }
    roll.movePlayhead(seconds);
  }

  function zoom(factor: number): void {
    time.zoom(factor, inView(roll.playhead) ? roll.playhead : undefined);
    roll.redraw();
  }

  function fit(): void {
    time.show(0, Infinity);
    roll.fitKeys();
  }

  function moveKeys(direction: number, zooming: boolean): void {
    if (zooming) keys.zoom(1.25 ** direction);
    else keys.show(keys.start + 2 * direction);
    roll.redraw();
  }

  function stepByNote(forward: boolean): void {
    const [{ notes }, now] = [roll.scene, player.seconds];
    const note = forward
      ? notes.find((note) => note.onset_seconds > now + 1e-3)
      : notes.findLast((note) => note.onset_seconds < now - (player.playing ? 0.3 : 1e-3));
    if (!note) return;
    player.seek(note.onset_seconds);
    if (!player.playing) player.strike(note.pitch);
    find("spoken", HTMLElement).textContent =
      `${noteName(note.pitch, roll.scene.flats)} at ${clock(note.onset_seconds, 1)}`;
  }

  player.onChange = () => {
    playButton.ariaLabel = player.playing ? "Pause" : "Play";
    following = true;
    showPlayhead();
  };
  roll.onSeek = (seconds) => player.seek(seconds);
  roll.onKey = (key) => player.strike(key);
  roll.onMove = () => (following = false);
  roll.onDraw = () => {
    overview.draw();
    showReadout(roll);
    if (player.playing) showPlayhead();
  };

  onClick("play", () => player.toggle());
  onClick("zoom-in", () => zoom(ZOOM_STEP));
  onClick("zoom-out", () => zoom(1 / ZOOM_STEP));
  onClick("zoom-fit", fit);
  find("mix", HTMLElement).addEventListener("change", ({ target }) => {
    player.setMix((target as HTMLInputElement).value as Mix);
  });

  const actions: Partial<Record<string, (shift: boolean) => void>> = {
    ArrowLeft: (shift) => player.seek(player.seconds - (shift ? 10 : 1)),
    ArrowRight: (shift) => player.seek(player.seconds + (shift ? 10 : 1)),
    ArrowUp: (shift) => moveKeys(1, shift),
    ArrowDown: (shift) => moveKeys(-1, shift),
    Home: () => player.seek(0),
    End: () => player.seek(Infinity),
    ",": () => stepByNote(false),
    ".": () => stepByNote(true),
    "+": () => zoom(ZOOM_STEP),
    "=": () => zoom(ZOOM_STEP),
    "-": () => zoom(1 / ZOOM_STEP),
    "0": fit,
  };
  document.addEventListener("keydown", (event) => {
    const { key, target } = event;
    if (event.ctrlKey || event.metaKey || event.altKey || !roll.scene.salience || !(target instanceof Element)) return;
    if (key === " ") {
      // Space presses a control that was reached with Tab, but not one that a click left focused.
      if (target === reachedByTab && target.matches("button, [type=checkbox]")) return;
      if (!event.repeat) player.toggle();
    } else {
      const action = actions[key];
      if (!action || (key.length > 1 && target.matches("[type=range], [type=radio]"))) return;
      action(event.shiftKey);
    }
    event.preventDefault();
  });

  let reachedByTab: Element | null = null;
  let pointing = false;
  document.addEventListener("pointerdown", () => ([pointing, reachedByTab] = [true, null]));
  document.addEventListener("keydown", ({ key }) => (pointing &&= key !== "Tab"));
  document.addEventListener("focusin", () => (reachedByTab = pointing ? null : document.activeElement));
}

function showReadout(roll: PianoRoll): void {
  const note = roll.sounding();
  const parts = [];
  if (note) {
    const detail = `${note.hz.toFixed(1)} Hz, ${signed(100 * (keyOfHz(note.hz) - note.pitch))} ¢`;
    parts.push(create("b", {}, noteName(note.pitch, roll.scene.flats)), create("span", {}, detail));
  }
  find("sounding", HTMLElement).replaceChildren(...parts);
  find("time", HTMLElement).textContent = clock(roll.playhead, 1);
}
