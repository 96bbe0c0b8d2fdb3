// The weight gradient of every direct convolution, for one slot and run of taps in each workgroup. An invocation sums
// {{ channels }} output channels by {{ sources }} input channels by {{ tile.taps }} taps over many segments. There are no float atomics, so each
// part of the segments gets a result of its own, and rows/add_parts adds them in order.
{% set members = target_members * source_members %}
{% set sums = sources * tile.taps %}
{% set sum_vectors = sums.div_ceil(4) %}

struct Params {
{{ gather::Fields {} }}
{{ window::Fields { name: "gradient" } }}
    parts: u32,
    weights: u32,
    // A piece is this many segments of one row. Each team takes one piece in each round.
    piece: u32,
    first_round: u32,
    end_round: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> source: array<f32>;
@group(0) @binding(2) var<storage, read> gradient: array<f32>;
@group(0) @binding(3) var<storage, read_write> result: array<f32>;
{% if tile.terms > 0 %}
@group(0) @binding(4) var<storage, read> table: array<u32>;
{% endif %}

const VECTORS = {{ tile.vectors }}u;
const TEAMS = {{ teams }}u;
const MEMBERS = {{ members }}u;
const TARGET_MEMBERS = {{ target_members }}u;
const SOURCE_MEMBERS = {{ source_members }}u;
const TARGETS = {{ target_members * channels }}u;
const SOURCES = {{ source_members * sources }}u;

{{ gather::Functions { tile: tile } }}
{{ window::Reader { name: "gradient", kind: "f32", windowed: *tile.windowed } }}
{{ window::Writer { kind: "f32", activated: false } }}

// For each team, a segment of each channel of the gradient, then of the source. In the end it holds their sums.
const TEAM_CELLS = 2u * TARGETS + VECTORS * SOURCES;
var<workgroup> sh_cells: array<vec4f, TEAMS * max(TEAM_CELLS, MEMBERS * {{ sum_vectors }}u)>;

@compute @workgroup_size(TEAMS * MEMBERS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) counts: vec3u, @builtin(local_invocation_index) invocation: u32) {
    if workgroup_number(id, counts) >= params.workgroups {
        return;
    }
    var number = params.first_workgroup + workgroup_number(id, counts);
{% for (name, count) in [("run", "(params.taps + TAPS - 1u) / TAPS"), ("slot", "params.slots"), ("source_tile", "(params.sources + SOURCES - 1u) / SOURCES"), ("target_tile", "(params.targets + TARGETS - 1u) / TARGETS"), ("group", "params.groups")] %}
    let {{ name }} = number % ({{ count }});
    number /= {{ count }};
{% endfor %}
    let part = number;
    let team = invocation / MEMBERS;
    let member = invocation % MEMBERS;
    let cells = team * TEAM_CELLS;

    let row_pieces = (params.count + 8u * params.piece - 1u) / (8u * params.piece);
    let item_rows = {% if tile.terms > 0 %}list_len(slot){% else %}params.target_rows{% endif %};
    let pieces = params.items * item_rows * row_pieces;
    let rounds = (pieces + params.parts * TEAMS - 1u) / (params.parts * TEAMS);
    let source_plane = params.source_rows * params.line_len;
    let target_plane = params.target_rows * params.count;

{% for o in 0..channels %}
    {% for s in 0..4 * sum_vectors %}
    {% if s < sums %}var{% else %}let{% endif %} sum{{ o }}_{{ s }} = 0.0;
    {% endfor %}
{% endfor %}
    for (var round = params.first_round; round < min(rounds, params.end_round); round++) {
        let wanted = (round * params.parts + part) * TEAMS + team;
        let line = min(wanted, pieces - 1u) / row_pieces;
        let item = params.first_item + line / item_rows;
        let blend = {% if tile.terms > 0 %}listed_blend(slot, line % item_rows){% else %}computed_blend(line % item_rows, line % item_rows, slot){% endif %};
        let weights = blend.weights * f32(wanted < pieces);
        let rows = source_origin() + (item * params.groups + group) * params.sources * source_plane + blend.rows * params.line_len;
        let gradient_row = gradient_origin() + (item * params.groups + group) * params.targets * target_plane + blend.key * params.count;

        // The channel-mixing loop.
        for (var segment = 0u; segment < params.piece; segment++) {
            let first = (wanted % row_pieces * params.piece + segment) * 8u;
{{ gather::Places { tile: tile, tap: "run * TAPS" } }}
            workgroupBarrier();
{% for i in 0..channels.div_ceil(*source_members) %}
            {% if (i + 1) * source_members > channels %}if member + {{ i * members }}u < TARGETS {% endif %}{
                let staged = member + {{ i * members }}u;
                let start = gradient_row + min(target_tile * TARGETS + staged, params.targets - 1u) * target_plane;
    {% for half in 0..2 %}
                sh_cells[cells + {{ half }}u * TARGETS + staged] = vec4f(
        {% for t in 4 * half..4 * half + 4 %}
                    select(0.0, read_gradient(start + min(first + {{ t }}u, params.count - 1u)), first + {{ t }}u < params.count),
        {% endfor %}
                );
    {% endfor %}
            }
{% endfor %}
{% for i in 0..sources.div_ceil(*target_members) %}
            {% if (i + 1) * target_members > sources %}if member + {{ i * members }}u < SOURCES {% endif %}{
            let staged = member + {{ i * members }}u;
            let offsets = rows + min(source_tile * SOURCES + staged, params.sources - 1u) * source_plane;
{{ gather::Stage { tile: tile, memory: "sh_cells", at: "cells + 2u * TARGETS + staged", stride: "SOURCES" } }}
            }
{% endfor %}
            workgroupBarrier();
            // An invocation's channels are spread out, so that neighbours read neighbouring cells.
{% for c in 0..sources %}
    {% for vector in 0..tile.vectors %}
            let x{{ c }}_{{ vector }} = sh_cells[cells + 2u * TARGETS + {{ vector }}u * SOURCES + {{ c }}u * SOURCE_MEMBERS + member / TARGET_MEMBERS];
    {% endfor %}
{% endfor %}
{% for o in 0..channels %}
    {% for half in 0..2 %}
            {
                let g = sh_cells[cells + {{ half }}u * TARGETS + {{ o }}u * TARGET_MEMBERS + member % TARGET_MEMBERS];
        {% for s in 0..sums %}
            {% set at = 4 * half + s % tile.taps %}
                sum{{ o }}_{{ s }} = {% for t in 0..4 %}fma(g[{{ t }}], x{{ s / tile.taps }}_{{ (at + t) / 4 }}[{{ (at + t) % 4 }}], {% endfor %}sum{{ o }}_{{ s }}))));
        {% endfor %}
            }
    {% endfor %}
{% endfor %}
        }
    }

    let first_weight = part * params.weights + (group * params.sources * params.targets * params.slots + slot) * params.kernel;
    let corner = vec3u(target_tile * TARGETS, source_tile * SOURCES, run * TAPS);
{% for o in 0..channels %}
    workgroupBarrier();
    {% for vector in 0..sum_vectors %}
    sh_cells[invocation * {{ sum_vectors }}u + {{ vector }}u] = vec4f({% for s in 4 * vector..4 * vector + 4 %}sum{{ o }}_{{ s }}, {% endfor %});
    {% endfor %}
    workgroupBarrier();
    add_teams(invocation, first_weight, corner + vec3u({{ o }}u * TARGET_MEMBERS, 0u, 0u));
{% endfor %}
}

// Adds up what the teams hold of one output channel of each member. `corner` is member 0's output, input and tap.
fn add_teams(invocation: u32, first_weight: u32, corner: vec3u) {
    const SUMS = {{ sums }}u;
    for (var index = invocation; index < MEMBERS * SUMS; index += TEAMS * MEMBERS) {
        let member = index / SUMS;
        let sum = index % SUMS;
        var total = 0.0;
        for (var team = 0u; team < TEAMS; team++) {
            total += sh_cells[(team * MEMBERS + member) * {{ sum_vectors }}u + sum / 4u][sum % 4u];
        }
        let at = corner + vec3u(member % TARGET_MEMBERS, sum / TAPS * SOURCE_MEMBERS + member / TARGET_MEMBERS, sum % TAPS);
        if all(at < vec3u(params.targets, params.sources, params.taps)) {
            write_result(first_weight + at.x * params.target_stride + at.y * params.source_stride + at.z, total);
        }
    }
}
