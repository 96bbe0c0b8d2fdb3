import type { Melody } from "descant";
import type { Analyzer } from "../melody/analyzer.ts";

/** The melody of as much as was analysed, or nothing if a newer recording has taken the analyzer over. */
export async function extract(
  analyzer: Analyzer,
  audio: AudioBuffer,
  onProgress: (secondsDone: number) => void,
): Promise<Melody | undefined> {
  const outcome = await analyzer.analyze(audio, "neural", { onSalience: (_, secondsDone) => onProgress(secondsDone) });
  return outcome && (await analyzer.worker.call("result", { sensitivity: 0 })).melody;
}
