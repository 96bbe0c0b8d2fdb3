/** Minutes and seconds, such as 1:07.5. */
export function clock(seconds: number, decimals = 0): string {
  const scale = 10 ** decimals;
  const cut = Math.floor(seconds * scale + 1e-6) / scale;
  return `${Math.floor(cut / 60)}:${(cut % 60).toFixed(decimals).padStart(decimals ? 3 + decimals : 2, "0")}`;
}

/** Rounded, with a plus or a minus. */
export function signed(value: number): string {
  const whole = Math.round(value);
  return whole < 0 ? `−${-whole}` : `+${whole}`;
}

export function clamp(value: number, least: number, most: number): number {
  return Math.max(least, Math.min(most, value));
}
