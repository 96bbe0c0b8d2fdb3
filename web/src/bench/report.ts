import { create, find } from "../shared/dom.ts";
import type { Standing, Times } from "./module/bindings.js";

const STATES = { running: "So far", stopped: "Stopped early", finished: "Finished" };

/** Three significant figures, or a whole number. */
function figure(value: number | undefined): string {
  if (value === undefined) return "";
  return value >= 100 ? value.toFixed(0) : value.toPrecision(3);
}

function row({ name, forward_ms, forward_backward_ms, compile_ms, peak_mib }: Times): HTMLElement {
  const cells = [forward_ms, forward_backward_ms, compile_ms, peak_mib].map((value) => create("td", {}, figure(value)));
  return create("tr", {}, create("th", { scope: "row" }, name), ...cells);
}

export function showReport(standing: Standing, state: keyof typeof STATES): void {
  const { checks, times } = standing;
  const failures = [
    ...checks.filter((check) => !check.passed).map(({ name, detail }) => `${name}: ${detail}`),
    ...times.flatMap(({ name, failure }) => (failure ? [`${name}: ${failure}`] : [])),
  ];
  const [passed, timed] = [checks.filter((check) => check.passed), times.filter((workload) => !workload.failure)];
  const verdict = find("verdict", HTMLElement);
  verdict.textContent = `${STATES[state]}: ${passed.length} passed, ${timed.length} timed, ${failures.length} failed`;
  verdict.className = failures.length ? "failed" : state === "finished" ? "passed" : "";

  find("report", HTMLElement).hidden = false;
  find("device", HTMLElement).textContent = standing.device;
  find("software", HTMLElement).hidden = !standing.software;
  find("failures", HTMLElement).replaceChildren(...failures.map((failure) => create("li", {}, failure)));
  find("timed", HTMLElement).hidden = timed.length === 0;
  find("times", HTMLElement).replaceChildren(...timed.map(row));
  find("ceilings", HTMLElement).textContent = standing.ceilings
    ? `At most, this device does ${standing.ceilings}.`
    : "";
  find("checks", HTMLElement).replaceChildren(
    ...checks.map(({ name, passed, detail }) =>
      create("li", {}, `${passed ? "✓" : "✗"} ${name} `, create("span", {}, detail)),
    ),
  );
}
