// The middle of a 2-D or 3-D FFT convolution. Both sources arrive transformed along every axis but the outermost, and
// hold only the places on that axis which are not known zeros. For each term, every team of a crew transforms one
// line, of a row of `first` or a column of `second`, and shares it. Each team then adds to its few sums, and at the end
// transforms them back. No whole spectrum reaches global memory, not even a kernel's.
{% import "shared/fft.wgsl" as shared_fft %}
{% let inverse = fft.reversed() %}
{% let registers = fft.outputs().len() %}
{% let sums = self.sums() %}
{% let round = self.round() %}

struct Params {
    crews: u32,
    // The frequencies of the other axes. Each has one line in a tile.
    frequencies: u32,
    rows: u32,
    columns: u32,
    depth: u32,
    second_offset: u32,
    // Columns in each group of `second`.
    second_columns: u32,
    // The places of each operand's lines that are stored. Those of the result start at 0.
    first_start: u32,
    first_places: u32,
    second_start: u32,
    second_places: u32,
    result_places: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> tables: array<vec2f>;
@group(0) @binding(2) var<storage, read> first: array<vec2f>;
@group(0) @binding(3) var<storage, read> second: array<vec2f>;
@group(0) @binding(4) var<storage, read_write> result: array<vec2f>;

const LANES = {{ fft.lanes }}u;
const ROWS = {{ rows }}u;
const COLUMNS = {{ columns }}u;
const TEAMS = ROWS + COLUMNS;
const INVOCATIONS = {{ self.invocations() }}u;

var<workgroup> sh_exchange: array<f32, {{ fft.cells().max(2 * round * self.invocations()) }}>;

{% include "shared/launch.wgsl" %}
{{ shared_fft::functions() }}

{% for name in ["first", "second"] %}
fn read_{{ name }}(line: u32, place: u32) -> vec2f {
    return select(vec2f(), {{ name }}[line + min(place, params.{{ name }}_places - 1u)], place < params.{{ name }}_places);
}
{% endfor %}

fn shared_point(cell: u32) -> vec2f {
    return vec2f(sh_exchange[cell], sh_exchange[cell + INVOCATIONS]);
}

// Adds the conjugate of the product, since the forward transform of that is the conjugate of the inverse.
fn add_product(sum: vec2f, a: vec2f, b: vec2f) -> vec2f {
    return fma(vec2f(b.y, -b.x), a.yy, fma(b, a.xx, sum));
}

@compute @workgroup_size(INVOCATIONS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) counts: vec3u, @builtin(local_invocation_index) invocation: u32) {
    // Small transforms read no table, but the binding must stay in the layout.
    _ = tables[0];
{{ Seat { fft: fft } }}
    let team = own % TEAMS;
    let number = workgroup_number(id, counts) * {{ self.crews() }}u + own / TEAMS;
    // The crews of one frequency read the same lines, so they are launched together and share the cache.
    let crew = min(number, params.crews - 1u);
    let tiles = (vec2u(params.rows, params.columns) + vec2u(ROWS, COLUMNS) - 1u) / vec2u(ROWS, COLUMNS);
    let column = crew % tiles.y * COLUMNS;
    let row = crew / tiles.y % tiles.x * ROWS;
    let frequency = crew / tiles.y / tiles.x % params.frequencies;
    let group = crew / tiles.y / tiles.x / params.frequencies;

    let first_tile = (group * params.rows + min(row + team, params.rows - 1u)) * params.depth;
    let second_tile = params.second_offset + (group * params.second_columns + min(column + team - ROWS, params.columns - 1u)) * params.depth;
{% for i in 0..fft.points %}
    var v{{ i }} = vec2f();
{% endfor %}
{% for sum in 0..sums %}
    // The cells in which the row's team and the column's team of this sum share their points with this lane.
    let pair{{ sum }} = min(team + {{ sum }}u * TEAMS, ROWS * COLUMNS - 1u);
    let cells{{ sum }} = (own - team + vec2u(pair{{ sum }} / COLUMNS, ROWS + pair{{ sum }} % COLUMNS)) * LANES + lane;
    {% for i in 0..registers %}
    var sum{{ sum }}_{{ i }} = vec2f();
    {% endfor %}
{% endfor %}

    for (var term = 0u; term < params.depth; term++) {
        if team < ROWS {
            let line = ((first_tile + term) * params.frequencies + frequency) * params.first_places;
{% for point in fft.inputs() %}
            v{{ loop.index0 }} = read_first(line, {{ point.index }} - params.first_start);
{% endfor %}
        } else {
            let line = ((second_tile + term) * params.frequencies + frequency) * params.second_places;
{% for point in fft.inputs() %}
            v{{ loop.index0 }} = read_second(line, {{ point.index }} - params.second_start);
{% endfor %}
        }
{{ Transform { fft: fft } }}
{% for start in (0..registers).step_by(*round) %}
    {% let end = registers.min(start + round) %}
        workgroupBarrier();
    {% for i in start..end %}
        sh_exchange[invocation + {{ 2 * (i - start) }}u * INVOCATIONS] = v{{ i }}.x;
        sh_exchange[invocation + {{ 2 * (i - start) + 1 }}u * INVOCATIONS] = v{{ i }}.y;
    {% endfor %}
        workgroupBarrier();
    {% for sum in 0..sums %}
        {% for i in start..end %}
        {% let offset = 2 * (i - start) * self.invocations() %}
        sum{{ sum }}_{{ i }} = add_product(sum{{ sum }}_{{ i }}, shared_point(cells{{ sum }}.x + {{ offset }}u), shared_point(cells{{ sum }}.y + {{ offset }}u));
        {% endfor %}
    {% endfor %}
{% endfor %}
    }

    for (var sum = 0u; sum < {{ sums }}u; sum++) {
{% for i in 0..registers %}
        v{{ i }} = sum0_{{ i }};
    {% for later in 1..sums %}
        sum{{ later - 1 }}_{{ i }} = sum{{ later }}_{{ i }};
    {% endfor %}
{% endfor %}
{{ Transform { fft: &inverse } }}
        let pair = team + sum * TEAMS;
        let at = vec2u(row + pair / COLUMNS, column + pair % COLUMNS);
        if number < params.crews && pair < ROWS * COLUMNS && all(at < vec2u(params.rows, params.columns)) {
            let tile = (group * params.rows + at.x) * params.columns + at.y;
            let line = (tile * params.frequencies + frequency) * params.result_places;
{% for point in inverse.outputs() %}
            {{ point.if_held() }}{ if {{ point.index }} < params.result_places { result[line + {{ point.index }}] = v{{ loop.index0 }}; } }
{% endfor %}
        }
    }
}
