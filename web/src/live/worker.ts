// Follows the microphone's melody.
import { defaults, live, type LiveFrames, type LiveMelody } from "descant";
import { serve } from "../shared/rpc.ts";

let follower: LiveMelody | undefined;

const methods = {
  /** Loads the module, and gives the time between frames. */
  async prepare(): Promise<number> {
    return (await defaults()).settings.salience.hop_ms / 1000;
  },

  /** Gives the delay. */
  async begin(sampleRate: number): Promise<number> {
    follower?.free();
    follower = undefined;
    follower = await live(sampleRate);
    return follower.delaySeconds;
  },

  push(blocks: Float32Array[]): LiveFrames[] {
    return blocks.flatMap((block) => follower?.push(block) ?? []);
  },
};

export type LiveMethods = typeof methods;

serve(methods);
