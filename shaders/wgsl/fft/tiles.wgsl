{# How fft/pass reads and writes the tiles of an FFT convolution: core's `Operand`, folded along time. Only lines that
   are not known zeros, or that are wanted, have a number. The inner index is a line's place on the outermost axis of
   the transform, and the outer index counts groups, rows, columns and, in 3-D, places on the middle axis. #}

{% macro block_fields() %}
    // The distance between the places in time that are folded together.
    fold: u32,
    inner_axis: u32,
    middle_places: u32,
    first_place0: u32,
    first_place1: u32,
    tiles1: u32,
    tiles2: u32,
    first_group: u32,
    first_row: u32,
    rows: u32,
    first_column: u32,
    columns: u32,
{% endmacro %}

{% block fields %}
    {{ name }}_group_stride: u32,
{% for index in 0..2 %}
    {% for field in ["count", "tiles", "stride"] %}
    {{ name }}_{{ field }}{{ index }}: u32,
    {% endfor %}
{% endfor %}
{% for axis in 0..3 %}
    {{ name }}_start{{ axis }}: i32,
    {% for field in ["hop", "extent", "spread", "len", "flipped", "mode"] %}
    {{ name }}_{{ field }}{{ axis }}: u32,
    {% endfor %}
{% endfor %}
{% endblock %}

{% macro shared() %}
// Where a line lies: the offset of its row or NOWHERE, its tile along time, and its channel.
struct Line { row: u32, tile: u32, channel: u32 }

// A line's group, row and column within the block.
fn transform_of(outer: u32) -> vec3u {
    let transform = outer / params.middle_places;
    return vec3u(transform / params.columns / params.rows, transform / params.columns % params.rows, transform % params.columns);
}
{% endmacro %}

{# With `plain`, time has zero padding and is neither spread nor flipped. #}
{% block locate %}
{% for axis in 0..3 %}
fn {{ name }}_index{{ axis }}(tile: u32, place: u32) -> u32 {
    let position = i32(tile * params.{{ name }}_hop{{ axis }} + place) + params.{{ name }}_start{{ axis }};
    {% if plain && axis == 2 %}
    return select(NOWHERE, u32(position), place < params.{{ name }}_extent2 && u32(position) < params.{{ name }}_len2);
    {% else %}
    let spread = params.{{ name }}_spread{{ axis }};
    let steps = u32(abs(position)) / spread;
    let index = resolve(i32(steps) * sign(position), params.{{ name }}_len{{ axis }}, params.{{ name }}_mode{{ axis }});
    let found = place < params.{{ name }}_extent{{ axis }} && steps * spread == u32(abs(position)) && index != NOWHERE;
    return select(NOWHERE, select(index, params.{{ name }}_len{{ axis }} - 1u - index, params.{{ name }}_flipped{{ axis }} != 0u), found);
    {% endif %}
}
{% endfor %}

fn {{ name }}_line(outer: u32, inner: u32) -> Line {
    let transform = transform_of(outer) + vec3u(params.first_group, params.first_row, params.first_column);
    let at = vec2u(transform.y, {% if one_column %}0u{% else %}transform.z{% endif %});
    let tiles = vec2u(params.{{ name }}_tiles0, params.{{ name }}_tiles1);
    let offset = transform.x * params.{{ name }}_group_stride + dot(at / tiles, vec2u(params.{{ name }}_stride0, params.{{ name }}_stride1));
    let tile = dot(at % tiles, vec2u(1u));
    let place = vec2u(params.first_place0, params.first_place1) + select(vec2u(0u, inner), vec2u(inner, outer % params.middle_places), params.inner_axis == 0u);
    let a = {{ name }}_index0(tile / params.tiles2 / params.tiles1, place.x);
    let b = {{ name }}_index1(tile / params.tiles2 % params.tiles1, place.y);
    let row = offset + (a * params.{{ name }}_len1 + b) * params.{{ name }}_len2;
    return Line(select(NOWHERE, row, max(a, b) != NOWHERE), tile % params.tiles2, transform.x * params.{{ name }}_count1 + at.y);
}
{% endblock %}

{% macro load(plain, one_column) %}
{{ window::Reader { name: "source", kind: "f32", windowed: true } }}
{{ TileLocator { name: "source", plain: *plain, one_column: *one_column } }}
fn origin_of(outer: u32, inner: u32) -> Line {
    return source_line(outer, inner);
}

fn load_place(line: Line, place: u32) -> f32 {
    let index = source_index2(line.tile, place);
    return select(0.0, read_source(line.row + index), max(line.row, index) != NOWHERE);
}

fn load(line: Line, point: u32) -> vec2f {
    let folded = vec2f(load_place(line, point), load_place(line, point + params.fold));
    return times(folded, tables[params.source_factors + point]);
}
{% endmacro %}

{% macro store(plain) %}
{{ window::Writer { kind: "f32", activated: true } }}
{{ TileLocator { name: "result", plain: *plain, one_column: false } }}
struct Destination { line: Line, bias: f32 }

fn destination_of(outer: u32, inner: u32) -> Destination {
    var destination = Destination(result_line(outer, inner), 0.0);
    if params.biased != 0u {
        destination.bias = bias[destination.line.channel];
    }
    return destination;
}

fn store_place(line: Line, place: u32, value: f32) {
    let index = result_index2(line.tile, place);
    if max(line.row, index) != NOWHERE {
        write_result(line.row + index, value);
    }
}

// `sum` is the conjugate of the inverse transform, so the twist itself undoes the twist.
fn store(destination: Destination, point: u32, sum: vec2f) {
    let value = conjugate(times(sum, tables[params.result_factors + point])) * params.scale + destination.bias;
    store_place(destination.line, point, value.x);
    store_place(destination.line, point + params.fold, value.y);
}
{% endmacro %}
