// Adds up the rows of [parts, len] in order, and then scales the sum by one value of a tensor or activates it.

struct Params {
    first: u32,
    count: u32,
    len: u32,
    parts: u32,
    scaled: u32,
    scale_index: u32,
    slope: f32,
{{ window::Fields { name: "source" } }}
{{ window::WriterFields {} }}
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> source: array<f32>;
@group(0) @binding(2) var<storage, read> scales: array<f32>;
@group(0) @binding(3) var<storage, read_write> result: array<f32>;

{% include "shared/each.wgsl" %}
{{ window::Reader { name: "source", kind: "f32", windowed: true } }}
{{ window::Writer { kind: "f32", activated: true } }}

fn result_at(index: u32) -> f32 {
    var sum = 0.0;
    for (var part = 0u; part < params.parts; part++) {
        sum += read_source(part * params.len + index);
    }
    return sum * select(1.0, scales[params.scale_index], params.scaled != 0u);
}
