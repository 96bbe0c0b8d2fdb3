import { find } from "./dom.ts";

/** Shows the page's progress bar. Without a `share` it only shows that work goes on. */
export function showProgress(label: string, share?: number): void {
  const bar = find("progress-bar", HTMLProgressElement);
  if (share === undefined) bar.removeAttribute("value");
  else bar.value = share;
  find("progress-label", HTMLElement).textContent = label;
  find("progress", HTMLElement).hidden = false;
}

export function hideProgress(): void {
  find("progress", HTMLElement).hidden = true;
}
