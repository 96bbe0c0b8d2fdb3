// What lies over the salience: notes, the pitch curve, the playhead.
import type { Melody, Note } from "descant";
import { keyOfHz, noteName } from "../shared/pitch.ts";
import type { Pen } from "./axes.ts";

/** A larger step between frames is a change of voice, which a line would misrepresent. */
export const LONGEST_JOIN_KEYS = 2.5;

export type Curve = Pick<Melody, "hz" | "hop_seconds">;

function traceNote({ context, view }: Pen, note: Note): void {
  const width = (note.offset_seconds - note.onset_seconds) * view.pixelsPerSecond;
  context.roundRect(view.x(note.onset_seconds), view.y(note.pitch + 0.5), Math.max(1, width - 1), view.pixelsPerKey, 3);
}

export function drawNotes(pen: Pen, notes: Note[]): void {
  const { context, view, palette } = pen;
  const visible = notes.filter((note) => note.offset_seconds > view.time.start && note.onset_seconds < view.time.end);
  [context.fillStyle, context.strokeStyle, context.lineWidth] = [palette.note, palette.noteEdge, 1];
  for (const note of visible) {
    context.beginPath();
    traceNote(pen, note);
    context.globalAlpha = 0.88;
    context.fill();
    context.globalAlpha = 1;
    if (view.pixelsPerSecond > 30) context.stroke();
  }
}

export function drawNoteNames({ context, view, palette }: Pen, notes: Note[], flats?: boolean): void {
  context.font = `600 11px ${palette.font}`;
  [context.textAlign, context.textBaseline, context.lineJoin] = ["left", "bottom", "round"];
  [context.fillStyle, context.strokeStyle, context.lineWidth] = [palette.ink, palette.background, 3];
  for (const note of notes) {
    const x = view.x(note.onset_seconds);
    if (x < view.left - 30 || x > view.width || view.x(note.offset_seconds) - x < 19) continue;
    const place = [noteName(note.pitch, flats), x + 1, view.y(note.pitch + 0.5) - 2] as const;
    context.strokeText(...place);
    context.fillText(...place);
  }
}

export function drawCurve({ context, view, palette }: Pen, { hz, hop_seconds }: Curve): void {
  const framesPerPixel = 1 / (hop_seconds * view.pixelsPerSecond);
  const step = Math.max(1, Math.floor(framesPerPixel / 2));
  const first = Math.max(0, Math.floor(view.time.start / hop_seconds / step) * step);
  const end = Math.min(hz.length, view.time.end / hop_seconds + 2 * step);
  context.beginPath();
  let before = -Infinity;
  for (let frame = first; frame < end; frame += step) {
    const key = keyOfHz(hz[frame]);
    if (hz[frame] > 0) {
      const point = [view.x(frame * hop_seconds), view.y(key)] as const;
      if (Math.abs(key - before) < LONGEST_JOIN_KEYS) context.lineTo(...point);
      else context.moveTo(...point);
    }
    before = key;
  }
  [context.strokeStyle, context.lineJoin, context.lineCap] = [palette.curve, "round", "round"];
  // From afar the curve would hide the notes.
  [context.lineWidth, context.globalAlpha] = framesPerPixel > 4 ? [0.75, 0.45] : [1.4, 1];
  context.stroke();
  context.globalAlpha = 1;
}

/** Veils the keys outside a range. */
export function drawRange({ context, view, palette }: Pen, [lowest, highest]: [number, number]): void {
  [context.fillStyle, context.globalAlpha] = [palette.grid, 0.72];
  context.fillRect(0, 0, view.width, Math.max(0, view.y(highest + 0.5)));
  context.fillRect(0, view.y(lowest - 0.5), view.width, view.height);
  context.globalAlpha = 1;
}

export function drawPlayhead(pen: Pen, seconds: number, sounding?: Note): void {
  const { context, view, palette } = pen;
  const x = view.x(seconds);
  if (x < view.left || x > view.width) return;
  [context.fillStyle, context.strokeStyle, context.lineWidth] = [palette.ink, palette.ink, 1.5];
  context.beginPath();
  if (sounding && view.y(sounding.pitch + 0.5) >= view.top) traceNote(pen, sounding);
  context.stroke();
  context.fillRect(x - 0.75, view.top - 2, 1.5, view.height);
  context.beginPath();
  context.moveTo(x - 5.5, view.top - 8);
  context.lineTo(x + 5.5, view.top - 8);
  context.lineTo(x, view.top);
  context.fill();
}
