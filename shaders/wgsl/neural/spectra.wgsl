// One frame a workgroup: both windows in one complex FFT, then the log filters. The twin of `spectra` in core's neural
// reference.
{% import "shared/fft.wgsl" as shared_fft %}

struct Params {
    // Offsets in `tables`. A filter is its first FFT bin and the offset of its weights, which end at the next filter's.
    windows: u32,
    filters: u32,
    offset_share: f32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> tables: array<vec2f>;
@group(0) @binding(2) var<storage, read> samples: array<f32>;
@group(0) @binding(3) var<storage, read> starts: array<u32>;
// For each frame: the long and the short magnitude of each bin, then the level.
@group(0) @binding(4) var<storage, read_write> spectra: array<vec2f>;

{% include "neural/shapes.wgsl" %}
const LANES = {{ fft.lanes }}u;
{% set half = fft.points / 2 %}

var<workgroup> sh_exchange: array<f32, {{ fft.size }}>;

{{ shared_fft::functions() }}

fn total(lane: u32, value: f32) -> f32 {
    var sum = value;
    for (var half = LANES / 2u; half > 0u; half /= 2u) {
        workgroupBarrier();
        sh_exchange[lane] = sum;
        workgroupBarrier();
        sum += sh_exchange[lane ^ half];
    }
    return sum;
}

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let start = starts[group.x] + lane;
{% for i in 0..half %}
    let sample{{ i }} = samples[start + {{ i * fft.lanes }}u];
{% endfor %}
    let mean = total(lane, 0.0{% for i in 0..half %} + sample{{ i }}{% endfor %}) / {{ fft.size / 2 }}.0;
{% for i in 0..half %}
    var v{{ i }} = (sample{{ i }} - mean) * tables[params.windows + lane + {{ i * fft.lanes }}u];
    var v{{ half + i }} = vec2f();
{% endfor %}

{{ Transform { fft: fft } }}
{{ Mirrors { fft: fft, count: *half } }}
    workgroupBarrier();
{% for i in 0..half %}
    sh_exchange[lane + {{ i * fft.lanes }}u] = 0.5 * length(v{{ i }} + conjugate(mirror{{ i }}));
    sh_exchange[lane + {{ (half + i) * fft.lanes }}u] = 0.5 * length(v{{ i }} - conjugate(mirror{{ i }}));
{% endfor %}
    workgroupBarrier();

    var power = 0.0;
    for (var bin = lane; bin < INPUT_BINS; bin += LANES) {
        let entry = vec2u(tables[params.filters + bin]);
        var both = vec2f();
        for (var at = 0u; at < u32(tables[params.filters + bin + 1u].y) - entry.y; at++) {
            both += tables[entry.y + at] * vec2f(sh_exchange[entry.x + at], sh_exchange[entry.x + at + {{ fft.size / 2 }}u]);
        }
        spectra[group.x * SPECTRUM + bin] = both;
        power += both.x * both.x;
    }
    let level = sqrt(total(lane, power) / f32(INPUT_BINS)) + params.offset_share * abs(mean);
    if lane == 0u {
        spectra[group.x * SPECTRUM + INPUT_BINS] = vec2f(level);
    }
}
