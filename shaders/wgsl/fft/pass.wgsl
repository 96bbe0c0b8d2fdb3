// One trip through memory of an FFT along the middle axis of [outer, size, inner]. A transform that fits a workgroup
// takes one pass, and a longer one takes several of a Stockham decomposition. What is read and written is built in, so
// framing, padding, windows and cropping cost no trip of their own.
{% import "shared/fft.wgsl" as shared_fft %}
{% import "fft/array.wgsl" as array %}
{% import "fft/tiles.wgsl" as tiles %}
{% set tiled_load = load.tiled() %}
{% set tiled_store = store.tiled() %}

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
{{ window::Fields { name: "source" } }}
{{ window::WriterFields {} }}
{{ ArrayFields { name: "source" } }}
{{ ArrayFields { name: "result" } }}
{% if tiled_load || tiled_store %}{{ tiles::block_fields() }}{% endif %}
{% if tiled_load %}{{ TileFields { name: "source" } }}{% endif %}
{% if tiled_store %}{{ TileFields { name: "result" } }}{% endif %}
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> tables: array<vec2f>;
@group(0) @binding(2) var<storage, read> source: array<{{ load.source_kind() }}>;
@group(0) @binding(3) var<storage, read_write> result: array<{{ store.result_kind() }}>;
{% if tiled_store %}
@group(0) @binding(4) var<storage, read> bias: array<f32>;
{% endif %}
{% if middle == Middle::Filter %}
@group(0) @binding(5) var<storage, read> filters: array<vec2f>;
{% endif %}

const SIZE = {{ fft.size }}u;
const LANES = {{ fft.lanes }}u;
const LINES = {{ lines }}u;
const ROOT_SPLIT = {{ Self::ROOT_SPLIT }}u;

{% if fft.lanes > 1 || middle == Middle::Unpair %}
var<workgroup> sh_exchange: array<f32, LINES * SIZE>;
{% endif %}

{% include "shared/launch.wgsl" %}
{% include "shared/padding.wgsl" %}
{{ shared_fft::functions() }}
{{ shared_fft::real_functions() }}
{% if tiled_load || tiled_store %}{{ tiles::shared() }}{% endif %}
{% if tiled_load %}
{{ tiles::load(load == Access::PlainTiles, middle == Middle::Filter) }}
{% else %}
{{ array::load(load, load_factors) }}
{% endif %}
{% if tiled_store %}
{{ tiles::store(store == Access::PlainTiles) }}
{% else %}
{{ array::store(store, store_factors) }}
{% endif %}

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
{% for i in 0..fft.points %}
    {% set offset = i * fft.lanes %}
    {% if middle == Middle::Unpair %}
    var v{{ i }} = vec2f(load(origin, 2u * (lane + {{ offset }}u)).x, load(origin, 2u * (lane + {{ offset }}u) + 1u).x);
    {% else %}
    var v{{ i }} = load(origin, butterfly + (lane + {{ offset }}u) * params.stride);
    {% endif %}
    {% if middle == Middle::Twiddle %}
    v{{ i }} = times(v{{ i }}, root((lane + {{ offset }}u) * (butterfly % params.span) * (params.stride / params.span)));
    {% endif %}
{% endfor %}
{{ Transform { fft: fft, base: "own * SIZE" } }}
{% if middle == Middle::Filter %}
    // The conjugate of the product, whose forward transform is the conjugate of the inverse.
    let transform = transform_of(outer);
    let spectrum = params.filter_offset + (transform.x * params.filter_columns + transform.z) * SIZE + lane;
    {% for i in 0..fft.points %}
    v{{ i }} = times(conjugate(v{{ i }}), filters[spectrum + {{ i * fft.lanes }}u]);
    {% endfor %}
{{ Transform { fft: fft, base: "own * SIZE" } }}
{% elif middle == Middle::Unpair %}
{{ Mirrors { fft: fft, count: *fft.points, base: "own * SIZE" } }}
{% endif %}

    if number < params.lines {
        let destination = destination_of(outer, inner);
        let first = (butterfly - butterfly % params.span) * SIZE + butterfly % params.span;
{% for i in 0..fft.points %}
    {% set offset = i * fft.lanes %}
    {% if middle == Middle::Unpair %}
        store(destination, (lane + {{ offset }}u), unpair(v{{ i }}, mirror{{ i }}, tables[params.roots + (lane + {{ offset }}u)]));
    {% else %}
        store(destination, first + (lane + {{ offset }}u) * params.span, v{{ i }});
    {% endif %}
{% endfor %}
{% if middle == Middle::Unpair %}
        if lane == 0u {
            store(destination, SIZE, vec2f(v0.x - v0.y, 0.0));
        }
{% endif %}
    }
}
