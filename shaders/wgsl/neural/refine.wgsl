// One frame a workgroup: sharpens the likeliest pitch of a clean sound from its samples. The twin of core's `refine`.

struct Params {
    look_ahead: u32,
    harmonics: u32,
    // The cycles in a frame of the pitch of bin 0.
    lowest_cycles: f32,
    bins_per_octave: f32,
    least_share: f32,
    clean_share: f32,
}

@group(0) @binding(0) var<uniform> params: Params;
// The turn backwards by each whole number of SIZEths of a cycle, as its cosine and sine.
@group(0) @binding(1) var<storage, read> turns: array<vec2f>;
@group(0) @binding(2) var<storage, read> ages: array<u32>;
@group(0) @binding(3) var<storage, read> samples: array<f32>;
@group(0) @binding(4) var<storage, read> starts: array<u32>;
@group(0) @binding(5) var<storage, read_write> rows: array<Row>;

{% include "neural/shapes.wgsl" %}
const SIZE = 1024u;
const LANES = 64u;

var<workgroup> sh_parts: array<vec4f, LANES>;
var<workgroup> sh_eighths: array<vec4f, 8>;

// The sum of every invocation's `part`.
fn total(lane: u32, part: vec4f) -> vec4f {
    sh_parts[lane] = part;
    workgroupBarrier();
    if lane < 8u {
        var eighth = vec4f();
        for (var other = lane; other < LANES; other += 8u) {
            eighth += sh_parts[other];
        }
        sh_eighths[lane] = eighth;
    }
    workgroupBarrier();
    return {% for i in 0..8 %}{% if !loop.first %} + {% endif %}sh_eighths[{{ i }}]{% endfor %};
}

fn times(a: vec2f, b: vec2f) -> vec2f {
    return vec2f(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

// The turn backwards at sample `at` of a tone of `cycles` a frame. The table has all but an angle that is small enough
// for a short series, since WGSL's own sine is too coarse.
fn turn_at(cycles: f32, at: u32) -> vec2f {
    let steps = fract(cycles) * f32(at);
    let angle = fract(steps) * (6.2831853 / f32(SIZE));
    return times(turns[(u32(cycles) * at + u32(steps)) % SIZE], vec2f(1.0 - 0.5 * angle * angle, -angle));
}

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    if ages[group.x] < params.look_ahead {
        return;
    }
    let start = starts[group.x - params.look_ahead] + lane;
    var weighted = 0.0;
    var loudest = 0.0;
{% for i in 0..16 %}
    let sample{{ i }} = samples[start + {{ 64 * i }}u];
    // A Hann window, and its slope with frequency counted in cycles a frame.
    let windows{{ i }} = vec2f(0.5, 0.0) - 0.5 * turns[lane + {{ 64 * i }}u];
    weighted += sample{{ i }} * windows{{ i }}.x;
    loudest = max(loudest, abs(sample{{ i }}));
{% endfor %}
    let sums = total(lane, vec4f(weighted, loudest, 0.0, 0.0));
    let mean = sums.x / f32(SIZE / 2u);
    // Samples are scaled to about 1, so that no square overflows or vanishes at any level.
    let gain = f32(LANES) / max(sums.y, 1e-30);
    var power = 0.0;
{% for i in 0..16 %}
    let both{{ i }} = (sample{{ i }} - mean) * gain * windows{{ i }};
    power += both{{ i }}.x * both{{ i }}.x;
{% endfor %}
    let sinusoid = max(total(lane, vec4f(power)).x * f32(SIZE) / 3.0, 1e-30);

    let best = rows[group.x].candidates[0];
    let guess = params.lowest_cycles * exp2(best.x / params.bins_per_octave);
    var cycles = guess;
    var held = 0.0;
    var say = 0.0;
    // Each harmonic is looked for where those before it point, and has a say by its power and its number squared.
    for (var harmonic = 1u; harmonic <= params.harmonics; harmonic++) {
        let number = f32(harmonic);
        let stride = turn_at(number * cycles, LANES);
        var turn = turn_at(number * cycles, lane);
        var part = vec4f();
{% for i in 0..16 %}
        part += both{{ i }}.xxyy * turn.xyxy;
        turn = times(turn, stride);
{% endfor %}
        // The Fourier coefficients under the window and under its slope.
        let both = total(lane, part);
        let strength = dot(both.xy, both.xy);
        let offset = (both.z * both.y - both.w * both.x) / max(strength, 1e-30);
        // Any further off, and it is the leakage of something else. The exponential undoes the window's fall.
        if number * cycles <= 0.45 * f32(SIZE) && abs(offset) < min(0.2 * cycles, 1.0) {
            let share = strength / sinusoid * exp(1.32 * offset * offset);
            held += share;
            say += share * number * number;
            cycles += share * number * offset / max(say, 1e-30);
        }
    }
    // Every invocation has read the candidate before the first overwrites it.
    storageBarrier();
    if lane == 0u && best.y > 0.0 && held > params.least_share {
        let trust = min((held - params.least_share) / (params.clean_share - params.least_share), 1.0);
        rows[group.x].candidates[0].x = best.x + trust * params.bins_per_octave * log2(cycles / guess);
    }
}
