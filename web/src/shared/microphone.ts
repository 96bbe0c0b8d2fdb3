import workletAddress from "./microphone-worklet.ts?worker&url";

export interface Microphone {
  sampleRate: number;
  close(): void;
}

export interface Listener {
  /** The next mono samples, which the listener may keep. */
  onBlock(samples: Float32Array<ArrayBuffer>): void;
  /** The microphone was unplugged, or its permission withdrawn. */
  onEnd(): void;
}

const REFUSALS: Partial<Record<string, string>> = {
  NotAllowedError: "The microphone was refused. Allow it in the browser's settings for this site, and try again.",
  NotFoundError: "No microphone was found. Plug one in, and try again.",
  NotReadableError: "The microphone could not be started. Another program may be using it.",
};

/** Starts listening. Its errors are written for the visitor. */
export async function openMicrophone(listener: Listener): Promise<Microphone> {
  if (!isSecureContext) {
    throw new Error("The microphone needs a page served over HTTPS or from localhost.");
  }
  // What cleans up speech takes a held note for noise.
  const audio = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };
  const stream = await navigator.mediaDevices.getUserMedia({ audio }).catch((cause: unknown) => {
    const known = cause instanceof Error ? REFUSALS[cause.name] : undefined;
    throw new Error(known ?? `The microphone could not be started: ${String(cause)}`, { cause });
  });
  const context = new AudioContext();
  let capture: AudioWorkletNode | undefined;
  const close = (): void => {
    capture?.port.close();
    for (const track of stream.getTracks()) track.stop();
    void context.close();
  };
  try {
    await context.audioWorklet.addModule(workletAddress);
    capture = new AudioWorkletNode(context, "capture", { channelCount: 1, channelCountMode: "explicit" });
    capture.port.onmessage = ({ data }: MessageEvent<Float32Array<ArrayBuffer>>) => listener.onBlock(data);
    // Its output is silent. Some browsers run only what leads to the speakers.
    context.createMediaStreamSource(stream).connect(capture).connect(context.destination);
  } catch (error) {
    close();
    throw error;
  }
  for (const track of stream.getTracks()) track.onended = () => listener.onEnd();
  return { sampleRate: context.sampleRate, close };
}
