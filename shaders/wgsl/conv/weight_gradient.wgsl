// The weight gradient of every direct convolution, for one slot and run of taps in each workgroup. An invocation sums
// {{ channels }} output channels by {{ sources }} input channels by {{ tile.taps }} taps over many segments. There are no float atomics, so each
// part of the segments gets a result of its own, and rows/add_parts adds them in order.
{% set members = target_members * source_members %}
{% set sums = sources * tile.taps %}
{# A team stages with `width` members side by side along time, so that loads are whole and each member has few masks. #}
{% set width = self.staging_width() %}
{% set staged_at_once = members / width %}
{% set target_loads = (target_members * channels).div_ceil(*staged_at_once) %}
{% set source_loads = source_members * sources / staged_at_once %}

{# Stages the 8 samples from the one that result `first` reads first, into the cells from `at` on. #}
{% macro stage_samples(first, at) %}
{% for p in 0..8 / width %}
            {
                let position = params.start + i32(({{ first }} + along + {{ p * width }}u) * params.stride + run * TAPS * params.dilation);
                let cell = {{ at }} + cell_of(along + {{ p * width }}u, across, SOURCES);
    {% for i in 0..source_loads %}
                sh_cells[cell + {{ 4 * i * staged_at_once }}u] = sample(rows, source{{ i }}, weights, position + shift{{ i }});
    {% endfor %}
            }
{% endfor %}
{% endmacro %}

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

const TEAMS = {{ teams }}u;
const MEMBERS = {{ members }}u;
const TARGET_MEMBERS = {{ target_members }}u;
const SOURCE_MEMBERS = {{ source_members }}u;
const TARGETS = {{ target_members * channels }}u;
const SOURCES = {{ source_members * sources }}u;

{{ gather::Functions { tile: tile } }}
{{ window::Reader { name: "gradient", kind: "f32", windowed: *tile.windowed } }}
{{ window::Writer { kind: "f32", activated: false } }}

// For each team, a segment of each channel of the gradient, then of the source. Several taps reach into the next
// segment, so the source then has two, which take turns and are each staged once. In the end the cells hold the sums.
const SUMS = {{ sums }}u;
const TEAM_CELLS = {{ self.team_cells() }}u;
// Not vectors, since a write to one component may race with the others.
var<workgroup> sh_cells: array<f32, TEAMS * max(TEAM_CELLS, MEMBERS * SUMS)>;

// A segment lies by half, channel and place, so that neighbours read neighbouring quads.
fn cell_of(place: u32, channel: u32, channels: u32) -> u32 {
    return (place / 4u * channels + channel) * 4u + place % 4u;
}

fn quad(cell: u32) -> vec4f {
    return vec4f(sh_cells[cell], sh_cells[cell + 1u], sh_cells[cell + 2u], sh_cells[cell + 3u]);
}

// Channels that share a position share all but the last steps, once this is inlined.
fn sample(rows: vec2u, channel: u32, weights: vec2f, position: i32) -> f32 {
    let index = {% if tile.padded %}resolve(position, params.line_len, params.mode){% else %}u32(position){% endif %};
    let places = rows + min(index, params.line_len - 1u);
    let shares = select(vec2f(), weights, index < params.line_len);
    return read_source(places.x + channel) * shares.x{% if tile.terms == 2 %} + read_source(places.y + channel) * shares.y{% endif %};
}

@compute @workgroup_size(TEAMS * MEMBERS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) counts: vec3u, @builtin(local_invocation_index) invocation: u32) {
    if workgroup_number(id, counts) >= params.workgroups {
        return;
    }
    var number = params.first_workgroup + workgroup_number(id, counts);
{% for (name, count) in [("run", "run_count()"), ("slot", "params.slots"), ("source_tile", "(channel_count() + SOURCES - 1u) / SOURCES"), ("target_tile", "(params.targets + TARGETS - 1u) / TARGETS"), ("group", "params.groups")] %}
    let {{ name }} = number % ({{ count }});
    number /= {{ count }};
{% endfor %}
    let part = number;
    let team = invocation / MEMBERS;
    let member = invocation % MEMBERS;
    let along = member % {{ width }}u;
    let across = member / {{ width }}u;
    let gradient_cells = team * TEAM_CELLS;
    let source_cells = gradient_cells + 8u * TARGETS;

    let row_pieces = (params.count + 8u * params.piece - 1u) / (8u * params.piece);
    let item_rows = {% if tile.terms > 0 %}list_len(slot){% else %}params.target_rows{% endif %};
    let pieces = params.items * item_rows * row_pieces;
    let rounds = (pieces + params.parts * TEAMS - 1u) / (params.parts * TEAMS);
    let source_plane = params.source_rows * params.line_len;
    let target_plane = params.target_rows * params.count;
{% for i in 0..target_loads %}
    let target{{ i }} = min(target_tile * TARGETS + across + {{ i * staged_at_once }}u, params.targets - 1u) * target_plane;
{% endfor %}
{% for i in 0..source_loads %}
    let channel{{ i }} = min(source_tile * SOURCES + across + {{ i * staged_at_once }}u, channel_count() - 1u);
    let source{{ i }} = true_channel(channel{{ i }}) * source_plane;
    let shift{{ i }} = i32(folded_tap(channel{{ i }}) * params.dilation);
{% endfor %}

{% for o in 0..channels %}
    {% for s in 0..sums %}
    var sum{{ o }}_{{ s }} = 0.0;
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
        let piece_start = wanted % row_pieces * params.piece * 8u;
{% if tile.taps > 1 %}
        workgroupBarrier();
{{ stage_samples("piece_start", "source_cells") }}
{% endif %}

        // The channel-mixing loop.
        for (var segment = 0u; segment < params.piece; segment++) {
            let first = piece_start + 8u * segment;
            workgroupBarrier();
{% if tile.taps > 1 %}
            let segment0 = source_cells + segment % 2u * 8u * SOURCES;
            let segment1 = source_cells + (segment + 1u) % 2u * 8u * SOURCES;
{{ stage_samples("first + 8u", "segment1") }}
{% else %}
            let segment0 = source_cells;
{{ stage_samples("first", "segment0") }}
{% endif %}
{% for p in 0..8 / width %}
            {% if staged_at_once > target_members * channels %}if across < TARGETS {% endif %}{
                let index = first + along + {{ p * width }}u;
                let place = gradient_row + min(index, params.count - 1u);
                let cell = gradient_cells + cell_of(along + {{ p * width }}u, across, TARGETS);
    {% for i in 0..target_loads %}
                sh_cells[cell + {{ 4 * i * staged_at_once }}u] = select(0.0, read_gradient(place + target{{ i }}), index < params.count);
    {% endfor %}
            }
{% endfor %}
            workgroupBarrier();
            // An invocation's channels are spread out, so that neighbours read neighbouring cells.
{% for vector in 0..tile.vectors %}
            let samples{{ vector }} = segment{{ vector / 2 }} + cell_of({{ vector % 2 * 4 }}u, member / TARGET_MEMBERS, SOURCES);
    {% for c in 0..sources %}
            let x{{ c }}_{{ vector }} = quad(samples{{ vector }} + {{ 4 * c * source_members }}u);
    {% endfor %}
{% endfor %}
            let gradients = gradient_cells + 4u * (member % TARGET_MEMBERS);
{% for o in 0..channels %}
    {% for half in 0..2 %}
            {
                let g = quad(gradients + cell_of({{ 4 * half }}u, {{ o * target_members }}u, TARGETS));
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
    {% for s in 0..sums %}
    sh_cells[invocation * SUMS + {{ s }}u] = sum{{ o }}_{{ s }};
    {% endfor %}
    workgroupBarrier();
    add_teams(invocation, first_weight, corner + vec3u({{ o }}u * TARGET_MEMBERS, 0u, 0u));
{% endfor %}
}

// Adds up what the teams hold of one output channel of each member. `corner` is member 0's output, input and tap.
fn add_teams(invocation: u32, first_weight: u32, corner: vec3u) {
    for (var index = invocation; index < MEMBERS * SUMS; index += TEAMS * MEMBERS) {
        let member = index / SUMS;
        let sum = index % SUMS;
        var total = 0.0;
        for (var team = 0u; team < TEAMS; team++) {
            total += sh_cells[team * MEMBERS * SUMS + index];
        }
        let at = corner + vec3u(member % TARGET_MEMBERS, sum / TAPS * SOURCE_MEMBERS + member / TARGET_MEMBERS, sum % TAPS);
        if all(at < vec3u(params.targets, channel_count(), params.taps)) {
            write_result(first_weight + at.x * params.target_stride + true_channel(at.y) * params.source_stride + folded_tap(at.y) + at.z, total);
        }
    }
}
