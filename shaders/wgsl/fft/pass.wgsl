// One trip through memory of an FFT along the middle axis of [outer, size, inner]. A transform that fits a workgroup
// takes one pass, and a longer one takes several of a Stockham decomposition. What is read and written is built in, so
// framing, padding, windows and cropping cost no trip of their own.
{% import "shared/fft.wgsl" as shared_fft %}
{% import "fft/array.wgsl" as array %}
{% import "fft/tiles.wgsl" as tiles %}
{% set tiled_load = load.tiled() %}
{% set tiled_store = store.tiled() %}
{% let last = self.last_transform() %}

struct Params {
    first_line: u32,
    lines: u32,
    inner: u32,
    // The transform's size over this pass's.
    stride: u32,
    // The length of the transforms that earlier passes have finished.
    span: u32,
    // Where the transform's roots of unity start in `tables`. A long one has ROOT_SPLIT fine ones, then coarse ones.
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
const LINES = {{ fft.lines }}u;
const ROOT_SPLIT = {{ Self::ROOT_SPLIT }}u;

{% if fft.lanes > 1 || middle == Middle::Unpair %}
var<workgroup> sh_exchange: array<f32, {{ fft.cells() }}>;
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
{{ Seat { fft: fft } }}
    let number = workgroup_number(id, counts) * LINES + own;
    let line = min(number, params.lines - 1u);
    let inner = line % params.inner;
    let butterfly = line / params.inner % params.stride;
    let outer = params.first_line + line / params.inner / params.stride;

    let origin = origin_of(outer, inner);
{% for point in fft.inputs() %}
    {% let i = loop.index0 %}
    {% if middle == Middle::Unpair %}
    var v{{ i }} = vec2f(load(origin, 2u * {{ point.index }}).x, load(origin, 2u * {{ point.index }} + 1u).x);
    {% else %}
    var v{{ i }} = load(origin, butterfly + {{ point.index }} * params.stride);
    {% endif %}
    {% if middle == Middle::Twiddle %}
    v{{ i }} = times(v{{ i }}, root({{ point.index }} * (butterfly % params.span) * (params.stride / params.span)));
    {% endif %}
{% endfor %}
{% for i in fft.inputs().len()..fft.points %}
    var v{{ i }} = vec2f();
{% endfor %}
{{ Transform { fft: fft } }}
{% if middle == Middle::Filter %}
    // The conjugate of the product, whose forward transform is the conjugate of the inverse.
    let transform = transform_of(outer);
    let spectrum = params.filter_offset + (transform.x * params.filter_columns + transform.z) * SIZE;
    {% for point in fft.outputs() %}
    v{{ loop.index0 }} = times(conjugate(v{{ loop.index0 }}), filters[spectrum + {{ point.index }}]);
    {% endfor %}
{{ Transform { fft: &last } }}
{% elif middle == Middle::Unpair %}
{{ Mirrors { fft: fft, count: fft.outputs().len() } }}
{% endif %}

    if number < params.lines {
        let destination = destination_of(outer, inner);
        let first = (butterfly - butterfly % params.span) * SIZE + butterfly % params.span;
{% for point in last.outputs() %}
    {% let i = loop.index0 %}
    {% if middle == Middle::Unpair %}
        {{ point.if_held() }}{ store(destination, {{ point.index }}, unpair(v{{ i }}, mirror{{ i }}, tables[params.roots + {{ point.index }}])); }
    {% else %}
        {{ point.if_held() }}{ store(destination, first + {{ point.index }} * params.span, v{{ i }}); }
    {% endif %}
{% endfor %}
{% if middle == Middle::Unpair %}
        if lane == 0u {
            store(destination, SIZE, vec2f(v0.x - v0.y, 0.0));
        }
{% endif %}
    }
}
