// One frame a workgroup: window, zero-padded FFT, and spectral peaks with both filter levels. The spectrum never
// reaches global memory. The twin of `spectrum` and `spectral_peaks` in core's salience reference.
{% import "shared/fft.wgsl" as shared_fft %}
{% import "shared/subgroup.wgsl" as subgroup %}

struct Params {
    // Offsets in `tables`.
    window: u32,
    roots: u32,
    loudness: u32,
    top_bin: u32,
    max_peaks: u32,
    peak_floor: f32,
    silence: f32,
    compression: f32,
    bins_per_octave: f32,
    axis_shift: f32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> tables: array<vec2f>;
@group(0) @binding(2) var<storage, read> samples: array<f32>;
@group(0) @binding(3) var<storage, read> starts: array<u32>;
// For each frame: the largest strength and the noisiness, then `max_peaks` positions and strengths in any order.
@group(0) @binding(4) var<storage, read_write> partials: array<vec2f>;

const LANES = {{ fft.lanes }}u;
const HALF = {{ fft.size }}u;
const FRAME = {{ frame_size }}u;

var<workgroup> sh_exchange: array<f32, HALF>;

{{ shared_fft::functions() }}
{{ shared_fft::real_functions() }}
{% include "shared/vertex.wgsl" %}
{% if subgroups %}{{ subgroup::declare() }}{% endif %}

fn sample(start: u32, index: u32) -> f32 {
    return select(0.0, samples[start + min(index, FRAME - 1u)], index < FRAME);
}

// The workgroup's sums of x and y, and its maximum of z.
fn reduce(lane: u32, value: vec3f) -> vec3f {
{% if subgroups %}
    let part = vec3f(subgroupAdd(value.xy), subgroupMax(value.z));
    workgroupBarrier();
    if subgroup.first {
        sh_exchange[subgroup.number] = part.x;
        sh_exchange[subgroup.number + LANES] = part.y;
        sh_exchange[subgroup.number + 2u * LANES] = part.z;
    }
    workgroupBarrier();
    var total = vec3f(0.0, 0.0, part.z);
    for (var other = 0u; other < subgroup.count; other++) {
{% else %}
    var total = value;
    for (var half = LANES / 2u; half > 0u; half /= 2u) {
        workgroupBarrier();
        sh_exchange[lane] = total.x;
        sh_exchange[lane + LANES] = total.y;
        sh_exchange[lane + 2u * LANES] = total.z;
        workgroupBarrier();
        let other = lane ^ half;
{% endif %}
        total = vec3f(
            total.x + sh_exchange[other],
            total.y + sh_exchange[other + LANES],
            max(total.z, sh_exchange[other + 2u * LANES]),
        );
    }
    return total;
}

// The sum of `count` over the lanes before this one, and over all.
fn scan(lane: u32, count: f32) -> vec2u {
{% if subgroups %}
    let part = subgroupAdd(count);
    var sums = vec2f(subgroupExclusiveAdd(count), 0.0);
    workgroupBarrier();
    if subgroup.first {
        sh_exchange[subgroup.number] = part;
    }
    workgroupBarrier();
    for (var other = 0u; other < subgroup.count; other++) {
        sums += sh_exchange[other] * vec2f(f32(other < subgroup.number), 1.0);
    }
{% else %}
    var sums = vec2f(0.0, count);
    for (var half = 1u; half < LANES; half *= 2u) {
        workgroupBarrier();
        sh_exchange[lane] = sums.y;
        workgroupBarrier();
        let other = sh_exchange[lane ^ half];
        sums += vec2f(select(0.0, other, (lane & half) != 0u), other);
    }
{% endif %}
    return vec2u(sums);
}

fn magnitude(bin: u32) -> f32 {
    return sh_exchange[slot(min(bin, params.top_bin))];
}

// Neighbouring bins hold at most one peak. Returns its place and weighted height, and the weighted valley.
fn search_pair(first: u32) -> vec3f {
    let around = vec4f(magnitude(max(first, 1u) - 1u), magnitude(first), magnitude(first + 1u), magnitude(first + 2u));
    let loudness = tables[params.loudness + first / 2u];
    let second = is_peak(around.yzw);
    let peak = vertex(select(around.xyz, around.yzw, second));
    let weight = select(select(0.0, loudness.x, is_peak(around.xyz)), loudness.y, second);
    let valleys = select(vec2f(), around.yz * loudness, vec2(is_peak(-around.xyz), is_peak(-around.yzw)));
    return vec3f(f32(first + u32(second)) + peak.x, select(0.0, peak.y * weight, weight > 0.0), valleys.x + valleys.y);
}

// Where a peak goes among `count` that are too many, and whether it is clear of the first one dropped.
fn rank(index: u32, count: u32) -> vec2u {
    let height = sh_exchange[index];
    var ahead = 0u;
    var not_lower = 0u;
    for (var other = 0u; other < count; other++) {
        let rival = sh_exchange[other];
        ahead += u32(rival > height || (rival == height && other < index));
        not_lower += u32(rival >= height);
    }
    return vec2u(ahead, u32(not_lower <= params.max_peaks));
}

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32{% if subgroups %}{{ subgroup::arguments() }}{% endif %}) {
{% if subgroups %}{{ subgroup::enter() }}{% endif %}
    let start = starts[group.x];
    var sum = vec2f();
{% for i in 0..fft.points %}
    {% if i < filled %}
    var v{{ i }} = vec2f(sample(start, 2u * lane + {{ 2 * i * fft.lanes }}u), sample(start, 2u * lane + {{ 2 * i * fft.lanes + 1 }}u));
    sum += v{{ i }};
    {% else %}
    var v{{ i }} = vec2f();
    {% endif %}
{% endfor %}
    let mean = reduce(lane, vec3f(sum.x + sum.y, 0.0, 0.0)).x / f32(FRAME);
{% for i in 0..filled %}
    v{{ i }} = (v{{ i }} - mean) * tables[params.window + lane + {{ i * fft.lanes }}u];
{% endfor %}

{{ Transform { fft: fft } }}
{{ Mirrors { fft: fft, count: *needed } }}
    workgroupBarrier();
{% for i in 0..needed %}
    sh_exchange[slot(lane + {{ i * fft.lanes }}u)] = length(unpair(v{{ i }}, mirror{{ i }}, tables[params.roots + lane + {{ i * fft.lanes }}u]));
{% endfor %}
    workgroupBarrier();

    var own = vec3f();
{% for i in 0..pairs %}
    let found{{ i }} = search_pair(2u * (lane + {{ i * fft.lanes }}u));
    own = vec3f(own.xy + found{{ i }}.yz, max(own.z, found{{ i }}.y));
{% endfor %}
    let whole = reduce(lane, own);

    // The first filter level packs heights into the lower half of workgroup memory, and places into the upper.
    let level = max(whole.z * params.peak_floor, params.silence);
    let counts = scan(lane, 0.0{% for i in 0..pairs %} + f32(found{{ i }}.y > level){% endfor %});
    var next = counts.x;
    workgroupBarrier();
{% for i in 0..pairs %}
    if found{{ i }}.y > level {
        sh_exchange[next] = found{{ i }}.y;
        sh_exchange[next + HALF / 2u] = found{{ i }}.x;
        next++;
    }
{% endfor %}
    workgroupBarrier();

    let row = group.x * (params.max_peaks + 1u);
    if lane == 0u {
        partials[row] = vec2f(pow(max(whole.z, params.silence), params.compression), whole.y / max(whole.x, params.silence));
    }
    for (var index = lane; index < max(counts.y, params.max_peaks); index += LANES) {
        var ranked = vec2u(index, u32(index < counts.y));
        if counts.y > params.max_peaks {
            ranked = rank(index, counts.y);
        }
        var partial = vec2f();
        if ranked.y != 0u {
            let position = log2(sh_exchange[index + HALF / 2u]) * params.bins_per_octave + params.axis_shift;
            partial = vec2f(position, pow(sh_exchange[index], params.compression));
        }
        if ranked.x < params.max_peaks {
            partials[row + 1u + ranked.x] = partial;
        }
    }
}
