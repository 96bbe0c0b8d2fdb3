// Dragging, pinching and the wheel.
import type { Viewport } from "./viewport.ts";

export interface GestureListener {
  onMove(): void;
  onTap(x: number, y: number): void;
}

const TAP_PIXELS = 5;
const PIXELS_PER_WHEEL_LINE = 20;

export function listenForGestures(element: HTMLElement, view: Viewport, listener: GestureListener): void {
  const pointers = new Map<number, { x: number; y: number }>();
  let travelled = 0;
  const place = (event: MouseEvent): { x: number; y: number } => {
    const box = element.getBoundingClientRect();
    return { x: event.clientX - box.left, y: event.clientY - box.top };
  };

  element.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    element.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, place(event));
    travelled = pointers.size > 1 ? Infinity : 0;
  });
  element.addEventListener("pointermove", (event) => {
    const before = pointers.get(event.pointerId);
    if (!before) return;
    const now = place(event);
    const other = [...pointers.values()].find((pointer) => pointer !== before);
    pointers.set(event.pointerId, now);
    travelled += Math.hypot(now.x - before.x, now.y - before.y);
    if (travelled < TAP_PIXELS) return;
    if (other) {
      const apart = (point: typeof now): number => Math.max(20, Math.hypot(point.x - other.x, point.y - other.y));
      view.time.zoom(apart(now) / apart(before), view.secondsAt(other.x));
    } else {
      view.time.show(view.time.start - (now.x - before.x) / view.pixelsPerSecond);
    }
    view.keys.show(view.keys.start + (now.y - before.y) / view.pixelsPerKey / pointers.size);
    listener.onMove();
  });
  element.addEventListener("pointerup", (event) => {
    const { x, y } = place(event);
    if (pointers.delete(event.pointerId) && travelled < TAP_PIXELS) listener.onTap(x, y);
  });
  element.addEventListener("pointercancel", (event) => pointers.delete(event.pointerId));

  element.addEventListener(
    "wheel",
    (event) => {
      const { x, y } = place(event);
      const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : PIXELS_PER_WHEEL_LINE;
      const [across, down] = [unit * event.deltaX, unit * event.deltaY];
      // A trackpad's pinch comes in small steps, and a wheel's clicks in large ones.
      const factor = Math.exp((-Math.sign(down) * Math.min(Math.abs(down), 25)) / 100);
      if (event.ctrlKey || event.metaKey) view.time.zoom(factor, view.secondsAt(x));
      else if (event.altKey) view.keys.zoom(factor, view.keyAt(y));
      else if (event.shiftKey || Math.abs(across) > Math.abs(down))
        view.time.show(view.time.start + (across || down) / view.pixelsPerSecond);
      else if (x < view.left) view.keys.show(view.keys.start - down / view.pixelsPerKey / 2);
      else return;
      event.preventDefault();
      listener.onMove();
    },
    { passive: false },
  );
}
