// A layer of the trunk, with its bias, ReLU and residual. An invocation holds every output channel of one bin in
// {{ cells }} frames, and all invocations read the same weights at once. The twin of `convolve` in core's neural reference.
{% set groups_in = inputs.div_ceil(4) %}
{% set groups_out = outputs / 4 %}

struct Params {
    // `tables` starts with the lag, shift and share of each tap. These are offsets in it.
    weights: u32,
    bias: u32,
    // 0 where all bins share the bias.
    bias_stride: u32,
    residual_lag: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> tables: array<vec4f>;
@group(0) @binding(2) var<storage, read> ages: array<u32>;
@group(0) @binding(3) var<storage, read> source: array<vec4f>;
@group(0) @binding(4) var<storage, read_write> result: array<vec4f>;
{% if context %}
@group(0) @binding(5) var<storage, read> records: array<vec4f>;
{% endif %}

{% include "neural/shapes.wgsl" %}
const LANES = {{ lanes }}u;
const SOURCE_BINS = {{ input_bins }}u;
const SOURCE_FRAME = {{ groups_in }}u * SOURCE_BINS;
const RESULT_BINS = {{ bins }}u;

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let bin = (group.x * LANES + lane) % RESULT_BINS;
{% for c in 0..cells %}
    let frame{{ c }} = (group.x * LANES + lane) / RESULT_BINS * {{ cells }}u + {{ c }}u;
    let origin{{ c }} = frame{{ c }} * SOURCE_FRAME;
    let age{{ c }} = ages[frame{{ c }}];
    {% for o in 0..groups_out %}
    var sum{{ c }}_{{ o }} = tables[params.bias + bin * params.bias_stride + {{ o }}u]
        {%- if context %} + records[(frame{{ c }} * RECORD + RECORD_BIAS) / 4u + {{ o }}u]{% endif %};
    {% endfor %}
{% endfor %}

    for (var index = 0u; index < params.weights; index++) {
        let tap = tables[index];
        let lag = u32(tap.x);
        let shift = bitcast<u32>(i32(tap.y));
        let weights = params.weights + index * {{ inputs * groups_out }}u;
        // What lies off the axis or before the recording is read elsewhere, and has no weight.
        let bins = bin + shift + vec2u(0u, 1u);
        let places = min(bins, vec2u(SOURCE_BINS - 1u));
        let shares = select(vec2f(), vec2f(1.0 - tap.z, tap.z), bins < vec2u(SOURCE_BINS));
{% for c in 0..cells %}
        let start{{ c }} = select(0u, origin{{ c }} - lag * SOURCE_FRAME, lag <= age{{ c }});
        let shares{{ c }} = select(vec2f(), shares, lag <= age{{ c }});
{% endfor %}
{% for g in 0..groups_in %}
        {
            let at = places + {{ g }}u * SOURCE_BINS;
    {% for c in 0..cells %}
            let x{{ c }} = source[start{{ c }} + at.x] * shares{{ c }}.x
                {%- if blended %} + source[start{{ c }} + at.y] * shares{{ c }}.y{% endif %};
    {% endfor %}
    {% for part in 0..(inputs - 4 * g).min(4) %}
        {% for o in 0..groups_out %}
            { let w = tables[weights + {{ (4 * g + part) * groups_out + o }}u];{% for c in 0..cells %} sum{{ c }}_{{ o }} += w * x{{ c }}[{{ part }}];{% endfor %} }
        {% endfor %}
    {% endfor %}
        }
{% endfor %}
    }

{% for c in 0..cells %}
    {% if residual %}
    let keeps{{ c }} = params.residual_lag <= age{{ c }} && bin < SOURCE_BINS;
    let kept{{ c }} = select(0u, origin{{ c }} - params.residual_lag * SOURCE_FRAME + bin, keeps{{ c }});
    {% endif %}
    {% for o in 0..groups_out %}
    result[(frame{{ c }} * {{ groups_out }}u + {{ o }}u) * RESULT_BINS + bin] = max(sum{{ c }}_{{ o }}, vec4f())
        {%- if residual %} + source[kept{{ c }} + {{ o }}u * SOURCE_BINS] * f32(keeps{{ c }}){% endif %};
    {% endfor %}
{% endfor %}
}
