// One trip through memory of an FFT along the middle axis of [outer, size, inner]. A transform that fits a workgroup
// takes one pass, and a longer one takes several of a Stockham decomposition. What is read and written is built in, so
// framing, padding, windows and cropping cost no trip of their own.
{% import "shared/fft" as shared_fft %}
{% import "shared/window" as window %}
{% import "fft/array" as array %}
{% import "fft/tiles" as tiles %}
{% set tiled_load = load in ["Tiles", "PlainTiles"] %}
{% set tiled_store = store in ["Tiles", "PlainTiles"] %}

struct Params {
    first_line: u32,
    lines: u32,
    inner: u32,
    // The transform's size over this pass's.
    stride: u32,
    // The length of the transforms that earlier passes have finished.
    span: u32,
    // Where the transform's roots of unity start in `tables`: ROOT_SPLIT fine ones, then the coarse ones.
    roots: u32,
    scale: f32,
    slope: f32,
    biased: u32,
    padding: i32,
    filter_offset: u32,
    filter_columns: u32,
{{ window.fields("source") }}
{{ window.writer_fields() }}
{{ array.fields("source") }}
{{ array.fields("result") }}
{{ tiles.block_fields() if tiled_load or tiled_store else "" }}
{{ tiles.fields("source") if tiled_load else "" }}
{{ tiles.fields("result") if tiled_store else "" }}
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> tables: array<vec2f>;
@group(0) @binding(2) var<storage, read> source: array<{{ "vec2f" if load in ["Complex", "Hermitian"] else "f32" }}>;
@group(0) @binding(3) var<storage, read_write> result: array<{{ "vec2f" if store == "Complex" else "f32" }}>;
{% if tiled_store %}
@group(0) @binding(4) var<storage, read> bias: array<f32>;
{% endif %}
{% if middle == "Filter" %}
@group(0) @binding(5) var<storage, read> filters: array<vec2f>;
{% endif %}

const SIZE = {{ fft.size }}u;
const LANES = {{ fft.lanes }}u;
const LINES = {{ lines }}u;
const ROOT_SPLIT = {{ root_split }}u;

{% if fft.lanes > 1 or middle == "Unpair" %}
var<workgroup> sh_exchange: array<f32, LINES * SIZE>;
{% endif %}

{% include "shared/launch" %}
{% include "shared/padding" %}
{{ shared_fft.functions() }}
{{ shared_fft.real_functions() }}
{{ tiles.shared() if tiled_load or tiled_store else "" }}
{{ tiles.load(load == "PlainTiles", middle == "Filter") if tiled_load else array.load(load, load_factors) }}
{{ tiles.store(store == "PlainTiles") if tiled_store else array.store(store, store_factors) }}

fn root(power: u32) -> vec2f {
    return times(tables[params.roots + power % ROOT_SPLIT], tables[params.roots + ROOT_SPLIT + power / ROOT_SPLIT]);
}

@compute @workgroup_size(LINES * LANES)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) counts: vec3u, @builtin(local_invocation_index) invocation: u32) {
    // Small transforms read no table, but the binding must stay in the layout.
    _ = tables[0];
{% if across %}
    // Neighbouring invocations take neighbouring lines, which lie side by side in memory.
    let own = invocation % LINES;
    let lane = invocation / LINES;
{% else %}
    let own = invocation / LANES;
    let lane = invocation % LANES;
{% endif %}
    let number = workgroup_number(id, counts) * LINES + own;
    let line = min(number, params.lines - 1u);
    let inner = line % params.inner;
    let butterfly = line / params.inner % params.stride;
    let outer = params.first_line + line / params.inner / params.stride;

    let origin = origin_of(outer, inner);
{% for i in range(fft.points) %}
    {% set point = "(lane + " ~ i * fft.lanes ~ "u)" %}
    {% if middle == "Unpair" %}
    var v{{ i }} = vec2f(load(origin, 2u * {{ point }}).x, load(origin, 2u * {{ point }} + 1u).x);
    {% else %}
    var v{{ i }} = load(origin, butterfly + {{ point }} * params.stride);
    {% endif %}
    {% if middle == "Twiddle" %}
    v{{ i }} = times(v{{ i }}, root({{ point }} * (butterfly % params.span) * (params.stride / params.span)));
    {% endif %}
{% endfor %}
{{ shared_fft.transform(fft, "own * SIZE") }}
{% if middle == "Filter" %}
    // The conjugate of the product, whose forward transform is the conjugate of the inverse.
    let transform = transform_of(outer);
    let spectrum = params.filter_offset + (transform.x * params.filter_columns + transform.z) * SIZE + lane;
    {% for i in range(fft.points) %}
    v{{ i }} = times(conjugate(v{{ i }}), filters[spectrum + {{ i * fft.lanes }}u]);
    {% endfor %}
{{ shared_fft.transform(fft, "own * SIZE") }}
{% elif middle == "Unpair" %}
{{ shared_fft.mirrors(fft, fft.points, "own * SIZE") }}
{% endif %}

    if number < params.lines {
        let destination = destination_of(outer, inner);
        let first = (butterfly - butterfly % params.span) * SIZE + butterfly % params.span;
{% for i in range(fft.points) %}
    {% set point = "(lane + " ~ i * fft.lanes ~ "u)" %}
    {% if middle == "Unpair" %}
        store(destination, {{ point }}, unpair(v{{ i }}, mirror{{ i }}, tables[params.roots + {{ point }}]));
    {% else %}
        store(destination, first + {{ point }} * params.span, v{{ i }});
    {% endif %}
{% endfor %}
{% if middle == "Unpair" %}
        if lane == 0u {
            store(destination, SIZE, vec2f(v0.x - v0.y, 0.0));
        }
{% endif %}
    }
}
