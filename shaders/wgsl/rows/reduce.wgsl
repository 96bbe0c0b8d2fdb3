// Sums each channel of [batch, channels, plane] in parts, a workgroup to each. It gives a bias its gradient and, as a
// dot product with a second tensor, a mix its gradient.
{% import "shared/subgroup.wgsl" as subgroup %}

struct Params {
    channels: u32,
    plane: u32,
    // Values in a channel, and in a part.
    values: u32,
    part_len: u32,
    workgroups: u32,
{{ window::Fields { name: "source" } }}
{{ window::WriterFields {} }}
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> source: array<f32>;
// [part, channel]
@group(0) @binding(2) var<storage, read_write> result: array<f32>;
{% if dot %}
// The same window as `source`.
@group(0) @binding(3) var<storage, read> factors: array<f32>;
{% endif %}

var<workgroup> sh_sums: array<f32, 256>;

{% include "shared/launch.wgsl" %}
{{ window::Reader { name: "source", kind: "f32", windowed: true } }}
{{ window::Writer { kind: "f32", activated: false } }}
{% if subgroups %}{{ subgroup::declare() }}{% endif %}

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) counts: vec3u, @builtin(local_invocation_index) lane: u32{% if subgroups %}{{ subgroup::arguments() }}{% endif %}) {
{% if subgroups %}{{ subgroup::enter() }}{% endif %}
    let number = workgroup_number(id, counts);
    if number >= params.workgroups {
        return;
    }
    let start = number / params.channels * params.part_len;
    var sum = 0.0;
    for (var at = start + lane; at < min(start + params.part_len, params.values); at += 256u) {
        let index = (at / params.plane * params.channels + number % params.channels) * params.plane + at % params.plane;
        sum += read_source(index){% if dot %} * factors[min(index - params.source_base, params.source_len - 1u)]{% endif %};
    }
{% if subgroups %}
    let part = subgroupAdd(sum);
    if subgroup.first {
        sh_sums[subgroup.number] = part;
    }
    workgroupBarrier();
    sum = 0.0;
    for (var other = 0u; other < subgroup.count; other++) {
        sum += sh_sums[other];
    }
{% else %}
    for (var half = 128u; half > 0u; half /= 2u) {
        workgroupBarrier();
        sh_sums[lane] = sum;
        workgroupBarrier();
        sum += sh_sums[lane ^ half];
    }
{% endif %}
    if lane == 0u {
        write_result(number, sum);
    }
}
