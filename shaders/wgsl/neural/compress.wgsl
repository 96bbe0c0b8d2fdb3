// One frame a workgroup: divides its spectra by the recent level, and takes their logarithm.

struct Params {
    level_frames: u32,
    silence: f32,
    least: f32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> ages: array<u32>;
@group(0) @binding(2) var<storage, read> spectra: array<vec2f>;
@group(0) @binding(3) var<storage, read_write> features: array<vec4f>;

{% include "neural/shapes.wgsl" %}
const LANES = 96u;

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let count = min(ages[group.x] + 1u, params.level_frames);
    var sum = 0.0;
    for (var lag = 0u; lag < count; lag++) {
        sum += spectra[(group.x - lag) * SPECTRUM + INPUT_BINS].x;
    }
    let gain = 1.0 / (sum / f32(count) + params.silence);
    for (var bin = lane; bin < INPUT_BINS; bin += LANES) {
        let both = 0.5 * log(spectra[group.x * SPECTRUM + bin] * gain + params.least) + 0.5;
        features[group.x * INPUT_BINS + bin] = vec4f(both, 0.0, 0.0);
    }
}
