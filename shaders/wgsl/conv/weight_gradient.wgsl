// The weight gradient of every direct convolution, for one slot and run of taps in each workgroup. An invocation sums
// {{ channels }} output channels by {{ sources }} input channels by {{ tile.taps }} taps over many segments. There are no float atomics, so each
// part of the segments gets a result of its own, and rows/add_parts adds them in order.
{% set source_staging = self.source_staging() %}
{% set gradient_staging = self.gradient_staging() %}
{% set gradient_cell = self::cell_type(*tile.target_width) %}

struct Params {
{{ gather::Fields {} }}
{{ window::Fields { name: "gradient" } }}
    // The steps in the weight from one source channel, one target channel and one slot to the next.
    source_stride: u32,
    target_stride: u32,
    kernel: u32,
    // A walk is a run of strips at even steps, through so many batch items or along so many strips of a row. One of the
    // two is 1. Only the start of a walk needs divisions and a lookup. Each round starts a walk for each strip of a stage.
    walk_items: u32,
    walk_strips: u32,
    first_round: u32,
    end_round: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> source: array<{{ self::cell_type(*tile.source_width) }}>;
@group(0) @binding(2) var<storage, read> gradient: array<{{ gradient_cell }}>;
@group(0) @binding(3) var<storage, read_write> result: array<f32>;
{% if tile.terms > 0 %}
@group(0) @binding(4) var<storage, read> table: array<u32>;
{% endif %}

const TEAMS = {{ teams }}u;
const TARGET_MEMBERS = {{ target_members }}u;
const SOURCE_MEMBERS = {{ source_members }}u;
const MEMBERS = TARGET_MEMBERS * SOURCE_MEMBERS;
const TARGETS = {{ target_members * channels }}u;
const SOURCES = {{ source_members * sources }}u;
const STRIPS = {{ self.strips() }}u;
const STRIP_RESULTS = {{ 8 * tile.strip_segments }}u;
const GRADIENT_WIDTH = {{ tile.target_width }}u;
const HANDED_QUADS = {{ self.handed_quads() }}u;

{{ gather::Functions { tile: tile } }}
{{ window::Reader { name: "gradient", kind: gradient_cell, windowed: *tile.windowed } }}
{{ window::Writer { kind: "f32", activated: false } }}
{{ staging::Declare { staging: &source_staging } }}
{{ staging::Declare { staging: &gradient_staging } }}

// Where a walk starts. One that lies beyond the batch has a blend of no weight.
struct Walk { item: u32, first: u32, blend: Blend }

fn locate(number: u32, walks: u32, row_walks: u32, item_rows: u32, slot: u32) -> Walk {
    let line = min(number, walks - 1u) / row_walks;
    let row = line % item_rows;
    var blend = {% if tile.terms > 0 %}listed_blend(slot, row){% else %}computed_blend(row, split(row, params.targets1), split(slot, params.kernel1)){% endif %};
    blend.weights *= f32(number < walks);
    let first = (min(number, walks - 1u) - line * row_walks) * params.walk_strips * STRIP_RESULTS;
    return Walk(params.first_item + line / item_rows * params.walk_items, first, blend);
}

// `reach` holds the start of a row of the gradient in channel 0, and a result along it. Both count cells.
fn load_gradient(reach: vec2u, channels: vec2u, ahead: u32) -> {{ gradient_cell }} {
    let cells = params.count / GRADIENT_WIDTH;
    let offset = min(ahead * params.target_rows * cells, channels.y);
    return read_gradient(reach.x + channels.x + min(reach.y, cells - 1u) + offset) * f32(reach.y < cells);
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
    let first_source = source_tile * SOURCES;
    let first_gradient = target_tile * TARGETS;
    let team = invocation / MEMBERS;
    let target_member = invocation % TARGET_MEMBERS;
    let source_member = invocation % MEMBERS / TARGET_MEMBERS;
{{ staging::Assign { staging: &source_staging } }}
{{ staging::Assign { staging: &gradient_staging } }}

    let row_walks = (params.count + params.walk_strips * STRIP_RESULTS - 1u) / (params.walk_strips * STRIP_RESULTS);
    let item_rows = {% if tile.terms > 0 %}list_len(slot){% else %}params.target_rows{% endif %};
    let walks = params.items / params.walk_items * item_rows * row_walks;
    let line_cells = params.count / GRADIENT_WIDTH;
    let group_cells = params.targets * params.target_rows * line_cells;
    // Drivers do not all move what never changes out of a loop, so these offsets and indices are worked out here.
{% for k in 0..source_staging.sweeps().len() %}
    let source_channels{{ k }} = source_channels(first_source + source_channel{{ k }});
{% endfor %}
{% for k in 0..gradient_staging.sweeps().len() %}
    let gradient_channels{{ k }} = channel_offsets(first_gradient + gradient_channel{{ k }}, params.targets, params.target_rows * line_cells);
{% endfor %}
{% for turn in 0..segments / teams %}
    {% for quad in 0..tile.span(1).div_ceil(4) %}
    let source_quad{{ turn }}_{{ quad }} = source_swizzled(source_first_quad(team + {{ turn * teams }}u) + {{ quad }}u);
    {% endfor %}
    {% for quad in 0..2 %}
    let gradient_quad{{ turn }}_{{ quad }} = gradient_swizzled(gradient_first_quad(team + {{ turn * teams }}u) + {{ quad }}u);
    {% endfor %}
{% endfor %}
    // What each stage of a walk adds to the batch item and to the result.
    let item_step = u32(params.walk_items > 1u);
    let result_step = (1u - item_step) * STRIP_RESULTS;

{% for o in 0..channels %}
    {% for s in 0..sources * tile.taps %}
    var sum{{ o }}_{{ s }} = 0.0;
    {% endfor %}
{% endfor %}
    for (var round = params.first_round; round < params.end_round && (round * params.parts + part) * STRIPS < walks; round++) {
        let first_walk = (round * params.parts + part) * STRIPS;
{% for k in 0..source_staging.sweeps().len() %}
        let source_walk{{ k }} = locate(first_walk + source_strip{{ k }}, walks, row_walks, item_rows, slot);
        var source_reach{{ k }} = Reach(
            source_start(source_walk{{ k }}.item, group) + source_walk{{ k }}.blend.rows * params.line_cells,
            source_walk{{ k }}.blend.weights,
            source_position(source_walk{{ k }}.first, source_sample{{ k }}, run),
        );
{% endfor %}
{% for k in 0..gradient_staging.sweeps().len() %}
        let gradient_walk{{ k }} = locate(first_walk + gradient_strip{{ k }}, walks, row_walks, item_rows, slot);
        var gradient_reach{{ k }} = vec2u(
            gradient_origin() + (gradient_walk{{ k }}.item * params.groups + group) * group_cells + gradient_walk{{ k }}.blend.key * line_cells,
            (gradient_walk{{ k }}.first + gradient_sample{{ k }}) / GRADIENT_WIDTH,
        );
{% endfor %}

        // The channel-mixing loop.
        for (var stage = 0u; stage < params.walk_items * params.walk_strips; stage++) {
{{ staging::Load { staging: &source_staging } }}
{{ staging::Load { staging: &gradient_staging } }}
            workgroupBarrier();
{{ staging::Store { staging: &source_staging } }}
{{ staging::Store { staging: &gradient_staging } }}
            workgroupBarrier();
{% for turn in 0..segments / teams %}
            {
    {% for c in 0..sources %}
{{ staging::Read { staging: &source_staging, prefix: format!("x{}_", c), quads: format!("source_quad{}_", turn), channel: source_staging.channel(c * source_members, "source_member"), samples: self.tile.lead..self.tile.span(1) } }}
    {% endfor %}
    {% for o in 0..channels %}
{{ staging::Read { staging: &gradient_staging, prefix: format!("g{}_", o), quads: format!("gradient_quad{}_", turn), channel: gradient_staging.channel(o * target_members, "target_member"), samples: 0..8 } }}
        {% for s in 0..sources * tile.taps %}
                sum{{ o }}_{{ s }} = {% for t in 0..8 %}fma(g{{ o }}_{{ t }}, x{{ s / tile.taps }}_{{ tile.sample(*t, s % tile.taps) }}, {% endfor %}sum{{ o }}_{{ s }}))))))));
        {% endfor %}
    {% endfor %}
            }
{% endfor %}
{% for k in 0..source_staging.sweeps().len() %}
            source_reach{{ k }}.rows += item_step * params.groups * params.sources * params.plane_cells;
            source_reach{{ k }}.position += i32(result_step * params.stride);
{% endfor %}
{% for k in 0..gradient_staging.sweeps().len() %}
            gradient_reach{{ k }} += vec2u(item_step * params.groups * group_cells, result_step / GRADIENT_WIDTH);
{% endfor %}
        }
    }

    let first_weight = part * params.part_cells + (group * params.sources * params.targets * params.slots + slot) * params.kernel;
    let corner = vec3u(first_gradient, first_source, run * TAPS);
{% set quads = self.sums().div_ceil(4) %}
{% set handed = self.handed_quads() %}
    for (var first_quad = 0u; first_quad < {{ quads }}u; first_quad += HANDED_QUADS) {
        workgroupBarrier();
{% for first in (0..quads).step_by(*handed) %}
        if first_quad == {{ first }}u {
    {% for quad in first..quads.min(first + handed) %}
            hand_over(invocation * HANDED_QUADS + {{ quad - first }}u, gradient_Quad({% for i in 4 * quad..4 * quad + 4 %}{% if i < self.sums() %}sum{{ i / (sources * tile.taps) }}_{{ i % (sources * tile.taps) }}{% else %}0.0{% endif %}, {% endfor %}));
    {% endfor %}
        }
{% endfor %}
        workgroupBarrier();
        add_teams(invocation, first_weight, corner, 4u * first_quad);
    }
}

// The indices in `sh_gradient` of one of its quads, counted through the whole array.
fn nested(quad: u32) -> vec3u {
    let channel = quad / {{ gradient_staging.quads() }}u;
    return vec3u(channel / {{ gradient_staging.layer_channels }}u, channel % {{ gradient_staging.layer_channels }}u, quad % {{ gradient_staging.quads() }}u);
}

fn hand_over(quad: u32, sums: gradient_Quad) {
    let at = nested(quad);
    sh_gradient[at.x][at.y][at.z] = sums;
}

// Adds up what the teams have handed over, which is each member's sums from `first_sum` on. `corner` is the target
// channel, the source channel and the tap of member 0's first sum.
fn add_teams(invocation: u32, first_weight: u32, corner: vec3u, first_sum: u32) {
    for (var index = invocation; index < MEMBERS * HANDED_QUADS * 4u; index += TEAMS * MEMBERS) {
        let member = index / (HANDED_QUADS * 4u);
        let sum = first_sum + index % (HANDED_QUADS * 4u);
        let at = corner + vec3u(
            sum / {{ sources * tile.taps }}u * TARGET_MEMBERS + member % TARGET_MEMBERS,
            sum / TAPS % {{ sources }}u * SOURCE_MEMBERS + member / TARGET_MEMBERS,
            sum % TAPS,
        );
        if sum < {{ self.sums() }}u && all(at < vec3u(params.targets, channel_count(), params.taps)) {
            var total = 0.0;
            for (var team = 0u; team < TEAMS; team++) {
                let quad = nested(team * MEMBERS * HANDED_QUADS + index / 4u);
                total += sh_gradient[quad.x][quad.y][quad.z][index % 4u];
            }
            write_result(first_weight + at.x * params.target_stride + true_channel(at.y) * params.source_stride + folded_tap(at.y) + at.z, total);
        }
    }
}
