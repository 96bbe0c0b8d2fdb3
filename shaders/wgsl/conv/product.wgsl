// The forward pass and the input gradient of every direct convolution, ordinary or harmonic. An invocation sums
// {{ layout.channels }} target channels of one segment in registers. Source rows are gathered and blended as they are staged, so
// no lowered tensor exists, and a table lists only the slots that lie on the frequency axis.
{% import "conv/winograd.wgsl" as transformed %}
{% set staging = self.staging() %}
{% set sweeps = staging.sweeps().len() %}
{% set result_cell = self::cell_type(*tile.target_width) %}

struct Params {
{{ gather::Fields {} }}
{{ window::Fields { name: "weight" } }}
    // Where the results go in a target row, in samples.
    target_len: u32,
    target_start: u32,
    target_step: u32,
    // A step is one slot or table entry with one run of taps.
    first_step: u32,
    end_step: u32,
    // The stages of a part, and which of those this dispatch sums.
    part_stages: u32,
    first_stage: u32,
    end_stage: u32,
    biased: u32,
    mixed: u32,
    slope: f32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> source: array<{{ self::cell_type(*tile.source_width) }}>;
// As conv/pack_weights leaves them.
@group(0) @binding(2) var<storage, read> weight: array<vec4f>;
@group(0) @binding(3) var<storage, read_write> result: array<{{ result_cell }}>;
@group(0) @binding(4) var<storage, read> bias: array<f32>;
{% if tile.terms > 0 %}
@group(0) @binding(5) var<storage, read> table: array<u32>;
@group(0) @binding(6) var<storage, read> mix: array<f32>;
{% endif %}

const SEGMENTS = {{ segments }}u;
const STRIPS = {{ staging.strips() }}u;
const STRIP_RESULTS = {{ 8 * staging.strip_segments }}u;
// The invocations that share a segment, and the target channels of each.
const TEAM = {{ layout.team }}u;
const CHANNELS = {{ layout.channels }}u;
const TARGETS = TEAM * CHANNELS;
// The source channels of a stage, which is the work between two barriers.
const DEPTH = {{ layout.depth }}u;
const RESULT_WIDTH = {{ tile.target_width }}u;
const MEMBER_QUADS = {{ layout.member_quads() }}u;

{{ gather::Functions { tile: tile } }}
{{ window::Reader { name: "weight", kind: "vec4f", windowed: *tile.windowed } }}
{{ window::Writer { kind: result_cell, activated: true } }}
{{ staging::Declare { staging: &staging } }}
// Only the member's index varies when these are read, so one clamp serves all the reads.
var<workgroup> sh_weights: array<array<array<vec4f, {{ self.weight_columns() }}>, TEAM>, {{ self.weight_loads() }}>;
{% if layout.winograd > 0 %}
var<workgroup> sh_points: array<array<array<vec4f, SEGMENTS>, {{ self.sums() / 4 }}>, DEPTH>;
{% endif %}

// Where a strip lies. The last workgroup may have strips beyond the batch, which do not exist.
struct Strip { item: u32, row: u32, first: u32, exists: bool }

fn locate(column: u32, strip: u32) -> Strip {
    let row_strips = (params.count + STRIP_RESULTS - 1u) / STRIP_RESULTS;
{% if tile.terms == 0 %}
    // Strips run on through rows and batch items.
    let number = column * STRIPS + strip;
    let row = number / row_strips % params.target_rows;
    let item = number / row_strips / params.target_rows;
{% else %}
    // A workgroup keeps to one row, whose slots it shares. Its strips run on through batch items.
    let number = column / params.target_rows * STRIPS + strip;
    let row = column % params.target_rows;
    let item = number / row_strips;
{% endif %}
    return Strip(params.first_item + min(item, params.items - 1u), row, number % row_strips * STRIP_RESULTS, item < params.items);
}

// Where each strip's results go in channel 0 of the target, and how many of them exist. Both count cells.
var<workgroup> sh_destinations: array<vec2u, STRIPS>;

fn destination(strip: Strip, group: u32, part: u32) -> vec2u {
    let line = (strip.item * params.groups + group) * params.targets * params.target_rows + strip.row;
    let start = line * params.target_len + params.target_start + strip.first * params.target_step;
    return vec2u(start, select(0u, params.count - strip.first, strip.exists)) / RESULT_WIDTH + vec2u(part * params.part_cells, 0u);
}

// Stores one target channel of each member from `sh_source`, with neighbouring invocations on neighbouring cells.
// `first_target` is the channel of member 0.
fn store_results(invocation: u32, group: u32, first_target: u32, biased: bool) {
    for (var index = invocation; index < TEAM * SEGMENTS * 8u / RESULT_WIDTH; index += TEAM * SEGMENTS) {
        let member = index * RESULT_WIDTH / (SEGMENTS * 8u);
        let sample = index * RESULT_WIDTH % (SEGMENTS * 8u);
        let strip = sh_destinations[sample / STRIP_RESULTS];
        let cell = sample % STRIP_RESULTS / RESULT_WIDTH;
        let channel = first_target + member * CHANNELS;
        if cell < strip.y && channel < params.targets {
{% if tile.target_width == 1 %}
            var sums = sh_source[member][0][source_swizzled(sample / 4u)][sample % 4u];
{% else %}
            let quad = sh_source[member][0][source_swizzled(sample / 4u)];
            var sums = vec4f(quad[0], quad[1], quad[2], quad[3]);
{% endif %}
            if biased {
                sums += bias[group * params.targets + channel];
            }
            write_result(strip.x + cell * params.target_step + channel * params.target_rows * (params.target_len / RESULT_WIDTH), sums);
        }
    }
}

@compute @workgroup_size(TEAM * SEGMENTS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) counts: vec3u, @builtin(local_invocation_index) invocation: u32) {
    if workgroup_number(id, counts) >= params.workgroups {
        return;
    }
    var number = params.first_workgroup + workgroup_number(id, counts);
    let target_tiles = (params.targets + TARGETS - 1u) / TARGETS;
{% for (name, count) in [("target_tile", "target_tiles"), ("group", "params.groups"), ("part", "params.parts")] %}
    let {{ name }} = number % {{ count }};
    number /= {{ count }};
{% endfor %}
    let column = number;
    let own = invocation % SEGMENTS;
    let member = invocation / SEGMENTS;
    // Drivers do not all move what never changes out of a loop, so these indices are worked out here.
{% for quad in 0..tile.span(1).div_ceil(4) %}
    let own_quad{{ quad }} = source_swizzled(source_first_quad(own) + {{ quad }}u);
{% endfor %}

{{ staging::Assign { staging: &staging } }}
{% for k in 0..sweeps %}
    let strip{{ k }} = locate(column, source_strip{{ k }});
    let start{{ k }} = source_start(strip{{ k }}.item, group);
    let position{{ k }} = source_position(strip{{ k }}.first, source_sample{{ k }}, 0u);
    {% if tile.terms == 0 %}
    let row{{ k }} = split(strip{{ k }}.row, params.targets1);
    {% endif %}
{% endfor %}
    // Invocations beyond a member's last quad of weights load that quad again, and do not store it.
    let surplus = own - min(own, (MEMBER_QUADS - 1u) % SEGMENTS);
    let runs = run_count();
    let steps = {% if tile.terms == 0 %}params.slots{% else %}list_len(column % params.target_rows){% endif %} * runs;
    let stages = (channel_count() + DEPTH - 1u) / DEPTH;
    let first_stage = part * params.part_stages + params.first_stage;
    let end_stage = min(part * params.part_stages + params.end_stage, stages);

{% for o in 0..layout.channels %}
    {% for i in 0..self.sums() %}
    var sum{{ o }}_{{ i }} = 0.0;
    {% endfor %}
{% endfor %}
    var entry = params.first_step / max(runs, 1u);
    var run = params.first_step - entry * runs;
    for (var step = params.first_step; step < min(steps, params.end_step); step++) {
{% if tile.terms == 0 %}
        let slot = entry;
        let slot_taps = split(slot, params.kernel1);
{% else %}
        let blend = listed_blend(column % params.target_rows, entry);
        let slot = blend.key;
        let weights = blend.weights * select(1.0, mix[blend.anchor], params.mixed != 0u);
{% endif %}
        let shift = i32(run * TAPS * params.dilation);
{% for k in 0..sweeps %}
    {% if tile.terms == 0 %}
        let blend{{ k }} = computed_blend(slot, row{{ k }}, slot_taps);
        let source_reach{{ k }} = Reach(start{{ k }} + blend{{ k }}.rows * params.line_cells, blend{{ k }}.weights, position{{ k }} + shift);
    {% else %}
        let source_reach{{ k }} = Reach(start{{ k }} + blend.rows * params.line_cells, weights, position{{ k }} + shift);
    {% endif %}
{% endfor %}
        let first_block = (((group * target_tiles + target_tile) * params.slots + slot) * runs + run) * stages;
        let first_quad = weight_origin() + (first_block * TEAM + member) * MEMBER_QUADS + own;

        // The channel-mixing loop.
        for (var stage = first_stage; stage < end_stage; stage++) {
{% for k in 0..sweeps %}
            let source_channels{{ k }} = source_channels(stage * DEPTH + source_channel{{ k }});
{% endfor %}
{{ staging::Load { staging: &staging } }}
{% for i in 0..self.weight_loads() %}
            let weights{{ i }} = read_weight(first_quad + stage * TEAM * MEMBER_QUADS + {{ i * segments }}u{% if (i + 1) * segments > layout.member_quads() %} - surplus{% endif %});
{% endfor %}
{% if layout.winograd == 0 %}
            workgroupBarrier();
{% endif %}
{{ staging::Store { staging: &staging } }}
{% if layout.winograd > 0 %}
            workgroupBarrier();
{{ transformed::stage_points() }}
{% endif %}
{% for i in 0..self.weight_loads() %}
            {% if (i + 1) * segments > layout.member_quads() %}if own < {{ layout.member_quads() - i * segments }}u {% endif %}{
                sh_weights[{{ i }}][member][own] = weights{{ i }};
            }
{% endfor %}
            workgroupBarrier();
{% for d in 0..layout.depth %}
    {% set first = d * layout.points() * layout.channels %}
            {
    {% if layout.winograd > 0 %}
        {% for quad in 0..self.sums() / 4 %}
                let x{{ quad }} = sh_points[{{ d }}][{{ quad }}][own];
        {% endfor %}
    {% else %}
{{ staging::Read { staging: &staging, prefix: "x".to_string(), quads: "own_quad".to_string(), channel: format!("[{}][0]", d), samples: self.tile.lead..self.tile.span(1) } }}
    {% endif %}
    {% for p in 0..layout.points() %}
        {% for o in 0..layout.channels %}
            {% set at = first + p * layout.channels + o %}
            {% if at == first || at % 4 == 0 %}
                let w{{ at / 4 }} = sh_weights[{{ at / 4 / segments }}][member][{{ at / 4 % segments }}];
            {% endif %}
            {% if layout.winograd > 0 %}
                {% for i in (p..self.sums()).step_by(self.layout.points()) %}
                sum{{ o }}_{{ i }} = fma(x{{ i / 4 }}[{{ i % 4 }}], w{{ at / 4 }}[{{ at % 4 }}], sum{{ o }}_{{ i }});
                {% endfor %}
            {% else %}
                {% for t in 0..8 %}
                sum{{ o }}_{{ t }} = fma(x{{ tile.sample(*t, *p) }}, w{{ at / 4 }}[{{ at % 4 }}], sum{{ o }}_{{ t }});
                {% endfor %}
            {% endif %}
        {% endfor %}
    {% endfor %}
            }
{% endfor %}
        }
        run++;
        if run == runs {
            run = 0u;
            entry++;
        }
    }

    if invocation < STRIPS {
        sh_destinations[invocation] = destination(locate(column, invocation), group, part);
    }
    // A true loop keeps the barriers few, and with them the time that a driver takes to compile the kernel.
    for (var channel = 0u; channel < CHANNELS; channel++) {
        workgroupBarrier();
{% for o in 0..layout.channels %}
        if channel == {{ o }}u {
    {% for half in 0..2 %}
            sh_source[member][0][source_swizzled(2u * own + {{ half }}u)] = source_Quad(
        {% for t in 4 * half..4 * half + 4 %}
                {% if layout.winograd > 0 %}{{ transformed::result(o, t) }}{% else %}sum{{ o }}_{{ t }}{% endif %},
        {% endfor %}
            );
    {% endfor %}
        }
{% endfor %}
        workgroupBarrier();
        store_results(invocation, group, target_tile * TARGETS + channel, params.biased != 0u && part == 0u);
    }
}
