{# What the two direct kernels share: how to find and read the source rows of core's `Gather`. #}

{% block fields %}
    first_workgroup: u32,
    workgroups: u32,
    first_item: u32,
    items: u32,
    groups: u32,
    sources: u32,
    targets: u32,
    target_rows: u32,
    slots: u32,
    // The two axes before time, when rows are computed.
{% for axis in 0..2 %}
    {% for field in ["sources", "targets", "kernel", "stride", "dilation", "before"] %}
    {{ field }}{{ axis }}: u32,
    {% endfor %}
{% endfor %}
    transposed: u32,
    mode: u32,
    // The cells in a row of the source, and in a channel of it.
    line_cells: u32,
    plane_cells: u32,
    // Time, in samples.
    start: i32,
    stride: u32,
    dilation: u32,
    count: u32,
    taps: u32,
    // The parts into which each sum is split, and the cells from the results of one part to those of the next.
    parts: u32,
    part_cells: u32,
{{ window::Fields { name: "source" } }}
{{ window::WriterFields {} }}
{% endblock %}

{% block channels %}
// Where taps are folded into the channels, each channel that is summed over stands for a true channel and a tap.
{% if folded > 0 %}
fn channel_count() -> u32 { return {{ folded }}u * params.taps; }
fn run_count() -> u32 { return 1u; }
fn true_channel(channel: u32) -> u32 { return channel % {{ folded }}u; }
fn folded_tap(channel: u32) -> u32 { return channel / {{ folded }}u; }
{% else %}
fn channel_count() -> u32 { return params.sources; }
fn run_count() -> u32 { return (params.taps + TAPS - 1u) / TAPS; }
fn true_channel(channel: u32) -> u32 { return channel; }
fn folded_tap(channel: u32) -> u32 { return 0u; }
{% endif %}
{% endblock %}

{% block functions %}
{% set cell = self::cell_type(*tile.source_width) %}
const TAPS = {{ tile.taps }}u;

{{ self::Channels { folded: *tile.folded } }}
{% include "shared/launch.wgsl" %}
{% include "shared/padding.wgsl" %}
{{ window::Reader { name: "source", kind: cell, windowed: *tile.windowed } }}

// The blend of up to two source rows that a target row reads through a slot. A table lists blends by row or by slot,
// and `key` is the other of the two.
struct Blend { key: u32, rows: vec2u, weights: vec2f, anchor: u32 }

{% if tile.terms == 0 %}
{% for axis in 0..2 %}
fn source_index{{ axis }}(at: u32, tap: u32) -> u32 {
    let shift = i32(tap * params.dilation{{ axis }}) - i32(params.before{{ axis }});
    if params.transposed == 0u {
        return resolve(i32(at * params.stride{{ axis }}) + shift, params.sources{{ axis }}, params.mode);
    }
    let position = i32(at) - shift;
    var index = u32(position);
    if params.stride{{ axis }} > 1u {
        index /= params.stride{{ axis }};
    }
    return select(NOWHERE, index, position >= 0 && index * params.stride{{ axis }} == u32(position) && index < params.sources{{ axis }});
}
{% endfor %}

// A GPU has no instruction for division, so callers split whichever of a row and a slot stays fixed only once.
fn split(index: u32, inner_len: u32) -> vec2u {
    let outer = index / inner_len;
    return vec2u(outer, index - outer * inner_len);
}

fn computed_blend(key: u32, row: vec2u, slot: vec2u) -> Blend {
    let outer = source_index0(row.x, slot.x);
    let inner = source_index1(row.y, slot.y);
    let found = max(outer, inner) != NOWHERE;
    return Blend(key, vec2u(select(0u, outer * params.sources1 + inner, found)), vec2f(f32(found), 0.0), 0u);
}
{% else %}
// The table starts with the offset of each list, and an entry is six words.
fn list_len(list: u32) -> u32 {
    return (table[list + 1u] - table[list]) / 6u;
}

fn listed_blend(list: u32, entry: u32) -> Blend {
    let at = table[list] + 6u * entry;
    return Blend(table[at], vec2u(table[at + 1u], table[at + 2u]), bitcast<vec2f>(vec2u(table[at + 3u], table[at + 4u])), table[at + 5u]);
}
{% endif %}

// Where an invocation loads a cell of channel 0: the starts of two rows, their weights, and a position along time.
struct Reach { rows: vec2u, weights: vec2f, position: i32 }

fn source_start(item: u32, group: u32) -> u32 {
    return source_origin() + (item * params.groups + group) * params.sources * params.plane_cells;
}

// The position of staged `sample` of the strip that starts at result `first`.
fn source_position(first: u32, sample: u32, run: u32) -> i32 {
    let ahead = {% if tile.sparse %}(first + sample) * params.stride{% else %}first * {{ tile.stride }}u + sample{% endif %};
    return params.start - {{ tile.lead }} + i32(ahead + run * TAPS * params.dilation);
}

// The first channel that an invocation loads, as the cells before it and the cells from it to the last channel.
fn channel_offsets(first: u32, channels: u32, plane: u32) -> vec2u {
    let channel = min(first, channels - 1u);
    return vec2u(channel, channels - 1u - channel) * plane;
}

fn source_channels(first: u32) -> vec2u {
    return channel_offsets(first, channel_count(), {% if tile.folded > 0 %}1u{% else %}params.plane_cells{% endif %});
}

// The blended cell that lies `ahead` of the first of `channels`. What lies off the row or beyond the last channel is read
// from the same batch item instead, and has no weight. Loads that share a reach share most steps once they are inlined.
fn load_source(reach: Reach, channels: vec2u, ahead: u32) -> {{ cell }} {
{% if tile.folded > 0 %}
    let channel = channels.x + min(ahead, channels.y);
    let rows = reach.rows;
    let offset = true_channel(channel) * params.plane_cells;
    let position = reach.position + i32(folded_tap(channel) * params.dilation);
{% else %}
    let rows = reach.rows + channels.x;
    let offset = min(ahead * params.plane_cells, channels.y);
    let position = reach.position;
{% endif %}
{% if tile.padded %}
    let index = resolve(position, params.line_cells, params.mode);
    let cells = rows + min(index, params.line_cells - 1u);
{% else %}
    let index = position >> {{ tile.source_width.ilog2() }}u;
    let cells = rows + u32(clamp(index, 0, i32(params.line_cells) - 1));
{% endif %}
    let shares = select(vec2f(), reach.weights, u32(index) < params.line_cells);
    return read_source(cells.x + offset) * shares.x{% if tile.terms == 2 %} + read_source(cells.y + offset) * shares.y{% endif %};
}
{% endblock %}
