// Channel mixing for FFT convolution: at each frequency, result[row, column] is the sum over depth of
// first[row, depth] times the conjugate of second[column, depth]. An invocation sums a register tile at one frequency,
// or at two neighbours, which `points` and the offsets then count as one.
{% set value = self.kind() %}

struct Params {
    groups: u32,
    points: u32,
    rows: u32,
    columns: u32,
    depth: u32,
    second_offset: u32,
    // Columns in each group of `second`.
    second_columns: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> first: array<{{ value }}>;
@group(0) @binding(2) var<storage, read> second: array<{{ value }}>;
@group(0) @binding(3) var<storage, read_write> result: array<{{ value }}>;

const RUN = {{ Self::RUN }}u;
const TILE = vec2u({{ rows }}u, {{ columns }}u);

{% include "shared/launch.wgsl" %}

fn add_product(sum: {{ value }}, a: {{ value }}, b: {{ value }}) -> {{ value }} {
{% if frequencies == 1 %}
    return fma(vec2f(a.y, -a.x), b.yy, fma(a, b.xx, sum));
{% else %}
    return fma(vec4f(a.y, -a.x, a.w, -a.z), b.yyww, fma(a, b.xxzz, sum));
{% endif %}
}

@compute @workgroup_size({{ invocations }})
fn main(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) counts: vec3u, @builtin(local_invocation_index) lane: u32) {
    let index = workgroup_number(id, counts) * {{ invocations }}u + lane;
    // Runs of frequencies keep loads whole, and the tiles of a run are launched together, so they share the cache.
    let tiles = (vec2u(params.rows, params.columns) + TILE - 1u) / TILE;
    let tile = index / RUN % (tiles.x * tiles.y);
    let place = index / RUN / (tiles.x * tiles.y) * RUN + index % RUN;
    if place >= params.groups * params.points {
        return;
    }
    let group = place / params.points;
    let point = place % params.points;
    let row = tile / tiles.y * TILE.x;
    let column = tile % tiles.y * TILE.y;
    let line = params.depth * params.points;
{% for r in 0..rows %}
    let row{{ r }} = (group * params.rows + min(row + {{ r }}u, params.rows - 1u)) * line + point;
    {% for c in 0..columns %}
    var sum{{ r }}_{{ c }} = {{ value }}();
    {% endfor %}
{% endfor %}
{% for c in 0..columns %}
    let column{{ c }} = params.second_offset + (group * params.second_columns + min(column + {{ c }}u, params.columns - 1u)) * line + point;
{% endfor %}
    for (var term = 0u; term < line; term += params.points) {
{% for r in 0..rows %}
        let a{{ r }} = first[row{{ r }} + term];
{% endfor %}
{% for c in 0..columns %}
        let b{{ c }} = second[column{{ c }} + term];
    {% for r in 0..rows %}
        sum{{ r }}_{{ c }} = add_product(sum{{ r }}_{{ c }}, a{{ r }}, b{{ c }});
    {% endfor %}
{% endfor %}
    }
{% for r in 0..rows %}
    {% for c in 0..columns %}
    if row + {{ r }}u < params.rows && column + {{ c }}u < params.columns {
        result[((group * params.rows + row + {{ r }}u) * params.columns + column + {{ c }}u) * params.points + point] = sum{{ r }}_{{ c }};
    }
    {% endfor %}
{% endfor %}
}
