{# How fft/pass reads and writes the tiles of an FFT convolution: core's `Operand`, with a pair of real tiles in each
   transform. Lines are numbered by group, row, column and place along the two outer axes. #}

{% macro block_fields() %}
    size0: u32,
    size1: u32,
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
    {% for field in ["count", "tiles", "stride", "paired"] %}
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
// Where one real line lies: the offset of its row or NOWHERE, its tile along time, and its channel.
struct Line { row: u32, tile: u32, channel: u32 }

struct Pair { real: Line, imaginary: Line }

// A line's group, row and column within the block.
fn transform_of(outer: u32) -> vec3u {
    let transform = outer / (params.size0 * params.size1);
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

fn {{ name }}_line(outer: u32, part: u32) -> Line {
    let transform = transform_of(outer) + vec3u(params.first_group, params.first_row, params.first_column);
    let paired = vec2u(params.{{ name }}_paired0, params.{{ name }}_paired1);
    let at = vec2u(transform.y, {% if one_column %}0u{% else %}transform.z{% endif %}) * (1u + paired) + part * paired;
    let tiles = vec2u(params.{{ name }}_tiles0, params.{{ name }}_tiles1);
    let offset = transform.x * params.{{ name }}_group_stride + dot(at / tiles, vec2u(params.{{ name }}_stride0, params.{{ name }}_stride1));
    let tile = dot(at % tiles, vec2u(1u));
    let a = {{ name }}_index0(tile / params.tiles2 / params.tiles1, outer / params.size1 % params.size0);
    let b = {{ name }}_index1(tile / params.tiles2 % params.tiles1, outer % params.size1);
    let found = all(at < vec2u(params.{{ name }}_count0, params.{{ name }}_count1)) && part <= paired.x + paired.y && max(a, b) != NOWHERE;
    let row = offset + (a * params.{{ name }}_len1 + b) * params.{{ name }}_len2;
    return Line(select(NOWHERE, row, found), tile % params.tiles2, transform.x * params.{{ name }}_count1 + at.y);
}
{% endblock %}

{% macro load(plain, one_column) %}
{{ window::Reader { name: "source", kind: "f32", windowed: true } }}
{{ TileLocator { name: "source", plain: *plain, one_column: *one_column } }}
fn origin_of(outer: u32, inner: u32) -> Pair {
    return Pair(source_line(outer, 0u), source_line(outer, 1u));
}

fn load_part(line: Line, point: u32) -> f32 {
    let index = source_index2(line.tile, point);
    return select(0.0, read_source(line.row + index), max(line.row, index) != NOWHERE);
}

fn load(origin: Pair, point: u32) -> vec2f {
    return vec2f(load_part(origin.real, point), load_part(origin.imaginary, point));
}
{% endmacro %}

{% macro store(plain) %}
{{ window::Writer { kind: "f32", activated: true } }}
{{ TileLocator { name: "result", plain: *plain, one_column: false } }}
struct Destination { pair: Pair, bias: vec2f }

fn destination_of(outer: u32, inner: u32) -> Destination {
    let pair = Pair(result_line(outer, 0u), result_line(outer, 1u));
    var biases = vec2f();
    if params.biased != 0u {
        let last = arrayLength(&bias) - 1u;
        biases = vec2f(bias[min(pair.real.channel, last)], bias[min(pair.imaginary.channel, last)]);
    }
    return Destination(pair, biases);
}

fn store_part(line: Line, point: u32, value: f32) {
    let index = result_index2(line.tile, point);
    if max(line.row, index) != NOWHERE {
        write_result(line.row + index, value);
    }
}

fn store(destination: Destination, point: u32, sum: vec2f) {
    let value = sum * vec2f(1.0, params.result_sign) * params.scale + destination.bias;
    store_part(destination.pair.real, point, value.x);
    store_part(destination.pair.imaginary, point, value.y);
}
{% endmacro %}
