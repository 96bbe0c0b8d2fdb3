// Rearranges a direct convolution's weights into the blocks that conv/product copies, so that the gathering, the
// padding and Winograd's transform are done once and not in every workgroup. An invocation takes one run of taps of one
// pair of channels.

struct Params {
    count: u32,
    sources: u32,
    targets: u32,
    slots: u32,
    source_stride: u32,
    target_stride: u32,
    taps: u32,
    kernel: u32,
    first_tap: u32,
    tap_step: i32,
{{ window::Fields { name: "weight" } }}
{{ window::WriterFields {} }}
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> weight: array<f32>;
@group(0) @binding(2) var<storage, read_write> result: array<f32>;

const TAPS = {{ taps }}u;
const CHANNELS = {{ channels }}u;
const TEAM = {{ team }}u;
const DEPTH = {{ depth }}u;

{% include "shared/launch.wgsl" %}
{{ gather::Channels { folded: *folded } }}
{{ window::Reader { name: "weight", kind: "f32", windowed: true } }}
{{ window::Writer { kind: "f32", activated: false } }}

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) counts: vec3u, @builtin(local_invocation_index) lane: u32) {
    let pair = workgroup_number(id, counts) * 256u + lane;
    if pair >= params.count {
        return;
    }
    var number = pair;
{% for (name, count) in [("own_target", "CHANNELS"), ("own_source", "DEPTH"), ("member", "TEAM"), ("stage", "(channel_count() + DEPTH - 1u) / DEPTH"), ("run", "run_count()"), ("slot", "params.slots"), ("tile", "(params.targets + TEAM * CHANNELS - 1u) / (TEAM * CHANNELS)")] %}
    let {{ name }} = number % ({{ count }});
    number /= {{ count }};
{% endfor %}
    let group = number;
    let source_channel = stage * DEPTH + own_source;
    let target_channel = (tile * TEAM + member) * CHANNELS + own_target;
    let exists = source_channel < channel_count() && target_channel < params.targets;
    let first_tap = run * TAPS + folded_tap(source_channel);
    let start = (group * params.sources * params.targets * params.slots + slot) * params.kernel + params.first_tap
        + true_channel(source_channel) * params.source_stride + target_channel * params.target_stride;
{% for j in 0..taps %}
    let tap{{ j }} = select(0.0, read_weight(start + (first_tap + {{ j }}u) * u32(params.tap_step)), exists && first_tap + {{ j }}u < params.taps);
{% endfor %}
{% if winograd > 0 %}
{{ winograd::ToPoints { matrix: self.matrices().taps.as_slice(), name: "tap", first: 0, at: 0 } }}
{% endif %}
    let place = pair / (CHANNELS * DEPTH) * {{ 4 * self.member_quads() }}u + own_source * {{ self.points() }}u * CHANNELS + own_target;
{% for p in 0..self.points() %}
    write_result(place + {{ p }}u * CHANNELS, {% if winograd > 0 %}point{% else %}tap{% endif %}{{ p }});
{% endfor %}
}
