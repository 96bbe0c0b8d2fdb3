// One frame a workgroup: salience as shifted copies of a log-frequency axis, and its strongest peaks. The twin of
// `salience` and `candidates` in core's salience reference.

struct Params {
    max_peaks: u32,
    max_candidates: u32,
    harmonic_taps: u32,
    smoothing_taps: u32,
    sum_bins: u32,
    bins: u32,
    lowest_cents: f32,
    cents_per_bin: f32,
    candidate_floor: f32,
}

struct Tap {
    offset: u32,
    weight: f32,
}

@group(0) @binding(0) var<uniform> params: Params;
// The harmonic taps, then the smoothing taps.
@group(0) @binding(1) var<storage, read> taps: array<Tap>;
@group(0) @binding(2) var<storage, read> partials: array<vec2f>;
// For each frame: the total strength and the noisiness, then `max_candidates` pitches and saliences.
@group(0) @binding(3) var<storage, read_write> rows: array<vec2f>;
{% if dense %}
@group(0) @binding(4) var<storage, read_write> dense: array<f32>;
{% endif %}

const LANES = 128u;
const ROOM = {{ room }}u;
// Integer sums do not depend on their order, so runs repeat. 256 peaks of this size fit 32 bits.
const FIXED_ONE = 8388608.0;

var<workgroup> sh_fixed: array<atomic<u32>, ROOM>;
var<workgroup> sh_total: atomic<u32>;
var<workgroup> sh_count: atomic<u32>;
// Each step reads one half and writes the other. The last cell stays zero, for reads beyond the axis.
var<workgroup> sh_bins: array<f32, 2u * ROOM + 1u>;

{% include "shared/vertex.wgsl" %}

fn place_partials(lane: u32, row: u32, scale: f32) {
    for (var bin = lane; bin < ROOM; bin += LANES) {
        atomicStore(&sh_fixed[bin], 0u);
    }
    if lane == 0u {
        atomicStore(&sh_total, 0u);
        atomicStore(&sh_count, 0u);
        sh_bins[2u * ROOM] = 0.0;
    }
    workgroupBarrier();
    for (var index = lane; index < params.max_peaks; index += LANES) {
        let partial = partials[row + 1u + index];
        let strength = round(partial.y * scale);
        atomicAdd(&sh_total, u32(strength));
        if partial.x >= 0.0 && strength > 0.0 {
            let bin = min(u32(partial.x), ROOM - 2u);
            let above = u32(strength * fract(partial.x));
            atomicAdd(&sh_fixed[bin], u32(strength) - above);
            atomicAdd(&sh_fixed[bin + 1u], above);
        }
    }
    workgroupBarrier();
    for (var bin = lane; bin < ROOM; bin += LANES) {
        sh_bins[ROOM + bin] = f32(atomicLoad(&sh_fixed[bin])) / scale;
    }
    workgroupBarrier();
}

// Each tap is fetched once for all of an invocation's bins.
fn shifted_sum(lane: u32, source: u32, first_tap: u32, tap_count: u32, bins: u32, floor: f32) {
{% for i in 0..room / 128 %}
    var sum{{ i }} = 0.0;
{% endfor %}
    for (var index = first_tap; index < first_tap + tap_count; index++) {
        let tap = taps[index];
        let first = source + lane + tap.offset;
    {% for i in 0..room / 128 %}
        if {{ i * 128 }}u < bins { sum{{ i }} += tap.weight * sh_bins[min(first + {{ i * 128 }}u, 2u * ROOM)]; }
    {% endfor %}
    }
    workgroupBarrier();
{% for i in 0..room / 128 %}
    sh_bins[ROOM - source + lane + {{ i * 128 }}u] = max(sum{{ i }}, floor);
{% endfor %}
    workgroupBarrier();
}

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let partial_row = group.x * (params.max_peaks + 1u);
    let summary = partials[partial_row];
    let scale = FIXED_ONE / summary.x;
    place_partials(lane, partial_row, scale);
    shifted_sum(lane, ROOM, 0u, params.harmonic_taps, params.sum_bins, -3e38);
    shifted_sum(lane, 0u, params.harmonic_taps, params.smoothing_taps, params.bins + 2u, 0.0);

    // The salience is now in the upper half. Its peaks are listed in the lower as heights, then pitches.
    for (var bin = lane; bin < params.bins; bin += LANES) {
        let near = vec3f(sh_bins[ROOM + bin], sh_bins[ROOM + bin + 1u], sh_bins[ROOM + bin + 2u]);
{% if dense %}
        dense[group.x * params.bins + bin] = near.y;
{% endif %}
        if is_peak(near) {
            let peak = vertex(near);
            let index = atomicAdd(&sh_count, 1u);
            sh_bins[index] = peak.y;
            sh_bins[ROOM / 2u + index] = params.lowest_cents + (f32(bin) + peak.x) * params.cents_per_bin;
        }
    }
    workgroupBarrier();

    let row = group.x * (params.max_candidates + 1u);
    if lane == 0u {
        rows[row] = vec2f(f32(atomicLoad(&sh_total)) / scale, summary.y);
    }
    let count = atomicLoad(&sh_count);
    for (var index = lane; index < max(count, params.max_candidates); index += LANES) {
        var rank = index;
        var candidate = vec2f();
        if index < count {
            let own = vec2f(sh_bins[ROOM / 2u + index], sh_bins[index]);
            var largest = 0.0;
            rank = 0u;
            for (var other = 0u; other < count; other++) {
                let rival = vec2f(sh_bins[ROOM / 2u + other], sh_bins[other]);
                largest = max(largest, rival.y);
                rank += u32(rival.y > own.y || (rival.y == own.y && rival.x < own.x));
            }
            candidate = select(vec2f(), own, own.y >= largest * params.candidate_floor);
        }
        if rank < params.max_candidates {
            rows[row + 1u + rank] = candidate;
        }
    }
}
