/** The browser holds a decoded song whole: 21 MB for each minute of stereo. */
const MAX_MINUTES = 30;
const MAX_BYTES = 1e9;
const SAMPLE_RATE = 44_100;

/** Decodes whatever the browser can. Its errors are written for the visitor. */
export async function decode(file: File): Promise<AudioBuffer> {
  const refusal = (why: string): Error => new Error(`“${file.name}” ${why}`);
  const checkLength = (seconds: number): void => {
    if (Number.isFinite(seconds) && seconds > 60 * MAX_MINUTES) {
      throw refusal(`is longer than ${MAX_MINUTES} minutes. Cut it shorter, or use the descant command.`);
    }
  };
  if (file.size === 0) throw refusal("is empty.");
  if (file.size > MAX_BYTES) throw refusal("is larger than 1 GB. Save its sound alone, and open that.");
  checkLength(await statedSeconds(file));
  const bytes = await file.arrayBuffer().catch(() => Promise.reject(refusal("could not be read.")));
  const audio = await new OfflineAudioContext(1, 1, SAMPLE_RATE)
    .decodeAudioData(bytes)
    .catch(() => Promise.reject(refusal("is not audio that this browser can decode. MP3, WAV and FLAC always work.")));
  checkLength(audio.duration);
  return audio;
}

/** The length in the file's header, or NaN. A phone may load no media before a tap, so the wait is limited. */
async function statedSeconds(file: File): Promise<number> {
  const media = new Audio();
  const address = URL.createObjectURL(file);
  await new Promise((resolve) => {
    media.onloadedmetadata = media.onerror = resolve;
    setTimeout(resolve, 2000);
    media.preload = "metadata";
    media.src = address;
  });
  const seconds = media.duration;
  media.removeAttribute("src");
  media.load();
  URL.revokeObjectURL(address);
  return seconds;
}
