// Each row of each plane of the result is a weighted sum of rows of that plane of the source. With the right table
// this is `lower`, `shift`, their adjoint, or the filters of a spectrogram.

struct Params {
    first: u32,
    count: u32,
    steps: u32,
    source_rows: u32,
    result_rows: u32,
    mixed: u32,
    first_term: u32,
    end_term: u32,
{{ window::Fields { name: "source" } }}
{{ window::WriterFields {} }}
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> source: array<{{ value.kind() }}>;
// The offset of each row's terms, then the terms: source row, weight and anchor.
@group(0) @binding(2) var<storage, read> table: array<u32>;
@group(0) @binding(3) var<storage, read> mix: array<f32>;
@group(0) @binding(4) var<storage, read_write> result: array<f32>;

{% include "shared/each.wgsl" %}
{{ window::Reader { name: "source", kind: value.kind(), windowed: true } }}
{{ window::Writer { kind: "f32", activated: false } }}

fn result_at(index: u32) -> f32 {
    let row = index / params.steps % params.result_rows;
    let column = index / params.steps / params.result_rows * params.source_rows * params.steps + index % params.steps;
    let end = min(table[row + 1u], table[row] + 3u * params.end_term);
    var sum = 0.0;
    for (var at = table[row] + 3u * params.first_term; at < end; at += 3u) {
        let value = read_source(column + table[at] * params.steps);
        var weight = bitcast<f32>(table[at + 1u]);
        if params.mixed != 0u {
            weight *= mix[table[at + 2u]];
        }
{% match value %}
{% when BlendValue::Real %}
        sum += weight * value;
{% when BlendValue::Magnitude %}
        sum += weight * length(value);
{% when BlendValue::Power %}
        sum += weight * dot(value, value);
{% endmatch %}
    }
    return sum;
}
