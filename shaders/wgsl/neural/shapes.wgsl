// As in core's `neural`. A frame of a plane is held by group of four channels, then by bin.
const INPUT_BINS = 288u;
const BINS = 224u;
const WIDTH = 16u;
const STATE = 32u;
// A frame's spectra end in its level.
const SPECTRUM = INPUT_BINS + 1u;
// A frame's record holds the pooled channels, the state of each of the two contexts, and the latest bias.
const RECORD_BIAS = WIDTH + 2u * STATE;
const RECORD = RECORD_BIAS + WIDTH;
const CANDIDATES = 6u;

struct Row {
    state: array<f32, STATE>,
    pooled: array<f32, WIDTH>,
    attended: array<f32, WIDTH>,
    certainty: f32,
    top_bin: f32,
    level: f32,
    strength: f32,
    candidates: array<vec2f, CANDIDATES>,
}
