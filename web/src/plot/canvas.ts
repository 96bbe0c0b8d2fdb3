/** Clears `canvas` to a size in CSS pixels, and gives a context that draws in them. */
export function prepare(
  canvas: HTMLCanvasElement,
  width: number,
  height: number,
  scale = devicePixelRatio,
): CanvasRenderingContext2D {
  const [across, down] = [Math.round(width * scale), Math.round(height * scale)];
  if (canvas.width !== across || canvas.height !== down) [canvas.width, canvas.height] = [across, down];
  const context = canvas.getContext("2d");
  if (!context) throw new Error("This browser could not draw the piano roll.");
  context.setTransform(scale, 0, 0, scale, 0, 0);
  context.clearRect(0, 0, width, height);
  return context;
}
