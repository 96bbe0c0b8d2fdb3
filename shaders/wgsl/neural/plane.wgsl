// A layer of the trunk, with its bias, ReLU and residual. An invocation holds every output channel of {{ cells }} cells, and all
// invocations read the same weights at once. The twin of `convolve` in core's neural reference.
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

// Where a cell reads in `source` and with what weight, which is 0 off the axis and before the recording.
struct Place {
    at: u32,
    weight: f32,
}

fn locate(frame: u32, age: u32, lag: u32, bin: u32, weight: f32) -> Place {
    let inside = lag <= age && bin < SOURCE_BINS;
    return Place(select(0u, (frame - lag) * SOURCE_FRAME + bin, inside), select(0.0, weight, inside));
}

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
{% for c in 0..cells %}
    let cell{{ c }} = (group.x * {{ cells }}u + {{ c }}u) * LANES + lane;
    let frame{{ c }} = cell{{ c }} / RESULT_BINS;
    let bin{{ c }} = cell{{ c }} % RESULT_BINS;
    let age{{ c }} = ages[frame{{ c }}];
    {% for o in 0..groups_out %}
    var sum{{ c }}_{{ o }} = tables[params.bias + bin{{ c }} * params.bias_stride + {{ o }}u]
        {%- if context %} + records[(frame{{ c }} * RECORD + RECORD_BIAS) / 4u + {{ o }}u]{% endif %};
    {% endfor %}
{% endfor %}

    for (var index = 0u; index < params.weights; index++) {
        let tap = tables[index];
        let lag = u32(tap.x);
        let shift = bitcast<u32>(i32(tap.y));
        let weights = params.weights + index * {{ inputs * groups_out }}u;
{% for c in 0..cells %}
        let below{{ c }} = locate(frame{{ c }}, age{{ c }}, lag, bin{{ c }} + shift, 1.0 - tap.z);
    {% if blended %}
        let above{{ c }} = locate(frame{{ c }}, age{{ c }}, lag, bin{{ c }} + shift + 1u, tap.z);
    {% endif %}
{% endfor %}
{% for g in 0..groups_in %}
        {
    {% for c in 0..cells %}
            let x{{ c }} = source[below{{ c }}.at + {{ g }}u * SOURCE_BINS] * below{{ c }}.weight
                {%- if blended %} + source[above{{ c }}.at + {{ g }}u * SOURCE_BINS] * above{{ c }}.weight{% endif %};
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
    let kept{{ c }} = locate(frame{{ c }}, age{{ c }}, params.residual_lag, bin{{ c }}, 1.0);
    {% endif %}
    {% for o in 0..groups_out %}
    result[(frame{{ c }} * {{ groups_out }}u + {{ o }}u) * RESULT_BINS + bin{{ c }}] = max(sum{{ c }}_{{ o }}, vec4f())
        {%- if residual %} + source[kept{{ c }}.at + {{ o }}u * SOURCE_BINS] * kept{{ c }}.weight{% endif %};
    {% endfor %}
{% endfor %}
}
