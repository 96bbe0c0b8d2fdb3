{# What the two direct kernels share: core's `Gather`. The blocks from `places` on load a segment for the product.
   A segment is 8 neighbouring results of one row. With several taps at once, it reads 7 + taps neighbouring samples. #}

{% block fields %}
    first_workgroup: u32,
    workgroups: u32,
    first_item: u32,
    items: u32,
    groups: u32,
    sources: u32,
    targets: u32,
    source_rows: u32,
    target_rows: u32,
    slots: u32,
    source_stride: u32,
    target_stride: u32,
    // The two axes before time, when rows are computed.
{% for axis in 0..2 %}
    {% for field in ["sources", "targets", "kernel", "stride", "dilation", "before"] %}
    {{ field }}{{ axis }}: u32,
    {% endfor %}
{% endfor %}
    transposed: u32,
    mode: u32,
    // Time.
    line_len: u32,
    start: i32,
    stride: u32,
    dilation: u32,
    count: u32,
    taps: u32,
    kernel: u32,
    first_tap: u32,
    tap_step: i32,
    target_len: u32,
    target_start: u32,
    target_step: u32,
{{ window::Fields { name: "source" } }}
{{ window::WriterFields {} }}
{% endblock %}

{% block functions %}
const TAPS = {{ tile.taps }}u;

// The channels that are summed over, and the runs of taps of each. Where taps are folded into the channels, such a
// channel is a true one and a tap.
{% if tile.folded > 0 %}
fn channel_count() -> u32 { return {{ tile.folded }}u * params.taps; }
fn run_count() -> u32 { return 1u; }
fn true_channel(channel: u32) -> u32 { return channel % {{ tile.folded }}u; }
fn folded_tap(channel: u32) -> u32 { return channel / {{ tile.folded }}u; }
{% else %}
fn channel_count() -> u32 { return params.sources; }
fn run_count() -> u32 { return (params.taps + TAPS - 1u) / TAPS; }
fn true_channel(channel: u32) -> u32 { return channel; }
fn folded_tap(channel: u32) -> u32 { return 0u; }
{% endif %}

{% include "shared/launch.wgsl" %}
{% include "shared/padding.wgsl" %}
{{ window::Reader { name: "source", kind: "f32", windowed: *tile.windowed } }}

// The blend of up to two source rows that a target row reads through a slot. `key` is the slot or the target row,
// whichever was not known.
struct Blend { key: u32, rows: vec2u, weights: vec2f, anchor: u32 }

{% if tile.terms == 0 %}
{% for axis in 0..2 %}
fn source_index{{ axis }}(at: u32, tap: u32) -> u32 {
    let shift = i32(tap * params.dilation{{ axis }}) - i32(params.before{{ axis }});
    if params.transposed == 0u {
        return resolve(i32(at * params.stride{{ axis }}) + shift, params.sources{{ axis }}, params.mode);
    }
    let position = i32(at) - shift;
    let index = u32(position) / params.stride{{ axis }};
    return select(NOWHERE, index, position >= 0 && index * params.stride{{ axis }} == u32(position) && index < params.sources{{ axis }});
}
{% endfor %}

fn computed_blend(key: u32, row: u32, slot: u32) -> Blend {
    let outer = source_index0(row / params.targets1, slot / params.kernel1);
    let inner = source_index1(row % params.targets1, slot % params.kernel1);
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
{% endblock %}

{# Declares place0... and inside0...: where in a row the segment from result `first` reads, for the taps from `tap`. #}
{% block places %}
        let position = params.start + i32(first * params.stride + {{ tap }} * params.dilation);
{% for i in 0..7 + tile.taps %}
    {% if tile.padded %}
        let index{{ i }} = resolve(position + {{ i }}{% if tile.taps == 1 %} * i32(params.stride){% endif %}, params.line_len, params.mode);
    {% else %}
        let index{{ i }} = u32(position + {{ i }}{% if tile.taps == 1 %} * i32(params.stride){% endif %});
    {% endif %}
        let place{{ i }} = min(index{{ i }}, params.line_len - 1u);
        let inside{{ i }} = index{{ i }} < params.line_len;
{% endfor %}
{% endblock %}

{# The sample at one of those places, of the rows at `offsets`, blended by `weights`. #}
{% block sample -%}
select(0.0, read_source(offsets.x + place{{ i }}) * weights.x{% if tile.terms == 2 %} + read_source(offsets.y + place{{ i }}) * weights.y{% endif %}, inside{{ i }})
{%- endblock %}

{# Stores the samples at those places in `memory` from `at` on, `stride` apart. #}
{% block stage %}
{% for vector in 0..tile.vectors %}
            {{ memory }}[{{ at }} + {{ vector }}u * {{ stride }}] = vec4f(
    {% for i in 4 * vector..4 * vector + 4 %}
                {% if i < 7 + tile.taps %}{{ gather::Sample { tile: tile, i: *i } }}{% else %}0.0{% endif %},
    {% endfor %}
            );
{% endfor %}
{% endblock %}
