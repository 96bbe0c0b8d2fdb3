// One frame a workgroup: from the trunk's last plane to a `Row`. The twin of `read_out` in core's neural reference.

struct Params {
    look_ahead: u32,
    peak_radius: u32,
    least_probability: f32,
}

@group(0) @binding(0) var<uniform> params: Params;
// The logit's weights, then the bins above a pitch whose strengths are summed.
@group(0) @binding(1) var<storage, read> tables: array<vec4f>;
@group(0) @binding(2) var<storage, read> ages: array<u32>;
@group(0) @binding(3) var<storage, read> source: array<vec4f>;
@group(0) @binding(4) var<storage, read> records: array<f32>;
@group(0) @binding(5) var<storage, read> spectra: array<vec2f>;
@group(0) @binding(6) var<storage, read_write> rows: array<Row>;
@group(0) @binding(7) var<storage, read_write> shares: array<f32>;

{% include "neural/shapes.wgsl" %}
// In each reduction over bins, 16 invocations share each group of four channels.
const LANES = 64u;

var<workgroup> sh_parts: array<vec4f, LANES>;

fn cell(frame: u32, channels: u32, bin: u32) -> vec4f {
    return source[(frame * (WIDTH / 4u) + channels) * BINS + bin];
}

// Joins the parts of each channel, and gives invocation `lane` channel `lane % WIDTH`: its maximum, and its sum.
fn join(lane: u32, part: vec4f) -> vec2f {
    workgroupBarrier();
    sh_parts[lane] = part;
    workgroupBarrier();
    var joined = vec2f();
    for (var other = 0u; other < 16u; other++) {
        let value = sh_parts[lane % WIDTH / 4u * 16u + other][lane % 4u];
        joined = vec2f(max(joined.x, value), joined.y + value);
    }
    return joined;
}

fn pool(frame: u32, lane: u32) -> f32 {
    var most = vec4f();
    for (var bin = lane % 16u; bin < BINS; bin += 16u) {
        most = max(most, cell(frame, lane / 16u, bin));
    }
    return join(lane, most).x;
}

// Logits at first, and then their exponentials.
var<workgroup> sh_values: array<f32, BINS>;
var<workgroup> sh_peaks: array<vec2f, BINS>;

// The centroid and the probability of the peak at `bin`, or zeros.
fn peak(bin: u32, scale: f32) -> vec2f {
    if bin == 0u || bin + 1u == BINS || sh_values[bin] <= sh_values[bin - 1u] || sh_values[bin] < sh_values[bin + 1u] {
        return vec2f();
    }
    var sums = vec2f();
    for (var near = bin - min(bin, params.peak_radius); near < min(bin + params.peak_radius + 1u, BINS); near++) {
        sums += vec2f(f32(near) - f32(bin), 1.0) * sh_values[near];
    }
    return select(vec2f(), vec2f(f32(bin) + sums.x / sums.y, sums.y * scale), sums.y * scale > params.least_probability);
}

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let frame = group.x;
    for (var bin = lane; bin < BINS; bin += LANES) {
        var logit = 0.0;
        for (var channels = 0u; channels < WIDTH / 4u; channels++) {
            logit += dot(cell(frame, channels, bin), tables[channels]);
        }
        sh_values[bin] = logit;
    }
    workgroupBarrier();
    var top = 0u;
    var highest = sh_values[0];
    for (var bin = 1u; bin < BINS; bin++) {
        top = select(top, bin, sh_values[bin] > highest);
        highest = max(highest, sh_values[bin]);
    }
    workgroupBarrier();
    for (var bin = lane; bin < BINS; bin += LANES) {
        sh_values[bin] = exp(max(sh_values[bin] - highest, -40.0));
    }
    workgroupBarrier();

    var weighted = vec4f();
    var total = 0.0;
    for (var bin = lane % 16u; bin < BINS; bin += 16u) {
        weighted += sh_values[bin] * cell(frame, lane / 16u, bin);
        total += sh_values[bin];
    }
    let scale = 1.0 / join(lane, vec4f(total)).y;
    let attended = join(lane, weighted).y * scale;
    let pooled = pool(frame, lane);
    for (var bin = lane; bin < BINS; bin += LANES) {
        shares[frame * BINS + bin] = sh_values[bin] * scale;
        sh_peaks[bin] = peak(bin, scale);
    }
    workgroupBarrier();

    if lane < STATE {
        rows[frame].state[lane] = records[frame * RECORD + RECORD_BIAS - STATE + lane];
    }
    if lane < WIDTH {
        rows[frame].pooled[lane] = pooled;
        rows[frame].attended[lane] = attended;
    }
    if lane == 0u {
        var likeliest = array<vec2f, CANDIDATES>();
        for (var bin = 1u; bin < BINS; bin++) {
            var found = sh_peaks[bin];
            for (var rank = 0u; rank < CANDIDATES && found.y > 0.0; rank++) {
                let kept = likeliest[rank];
                likeliest[rank] = select(kept, found, found.y > kept.y);
                found = select(found, kept, found.y > kept.y);
            }
        }
        var level = 0.0;
        var strength = 0.0;
        if ages[frame] >= params.look_ahead {
            let described = (frame - params.look_ahead) * SPECTRUM;
            level = spectra[described + INPUT_BINS].x;
            for (var harmonic = 0u; harmonic < 4u; harmonic++) {
                let bin = top + u32(tables[WIDTH / 4u][harmonic]);
                strength += select(0.0, spectra[described + min(bin, INPUT_BINS)].y, bin < INPUT_BINS);
            }
        }
        rows[frame].certainty = 4.0 * scale;
        rows[frame].top_bin = f32(top);
        rows[frame].level = level;
        rows[frame].strength = strength;
        rows[frame].candidates = likeliest;
    }
}
