// The forward pass and the input gradient of every direct convolution, ordinary or harmonic. An invocation sums
// {{ channels }} target channels of one segment in registers. Source rows are gathered and blended as they are staged, so
// no lowered tensor exists, and a table lists only the slots that lie on the frequency axis.
{% import "conv/winograd.wgsl" as transformed %}

struct Params {
{{ gather::Fields {} }}
{{ window::Fields { name: "weight" } }}
    // A step is one slot or table entry with one run of taps.
    first_step: u32,
    end_step: u32,
    first_source: u32,
    end_source: u32,
    biased: u32,
    mixed: u32,
    slope: f32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> source: array<f32>;
@group(0) @binding(2) var<storage, read> weight: array<f32>;
@group(0) @binding(3) var<storage, read_write> result: array<f32>;
@group(0) @binding(4) var<storage, read> bias: array<f32>;
{% if tile.terms > 0 %}
@group(0) @binding(5) var<storage, read> table: array<u32>;
@group(0) @binding(6) var<storage, read> mix: array<f32>;
{% endif %}

const SEGMENTS = {{ segments }}u;
const VECTORS = {{ vectors }}u;
// Invocations that share a segment, and the target channels of each.
const TEAM = {{ team }}u;
const CHANNELS = {{ channels }}u;
const TARGETS = TEAM * CHANNELS;
// Source channels between barriers.
const DEPTH = {{ depth }}u;

{{ gather::Functions { tile: tile } }}
{{ window::Reader { name: "weight", kind: "f32", windowed: *tile.windowed } }}
{{ window::Writer { kind: "f32", activated: true } }}

var<workgroup> sh_samples: array<vec4f, DEPTH * VECTORS * SEGMENTS>;
// By {% if winograd > 0 %}point, source channel{% else %}source channel, tap{% endif %} and target channel.
var<workgroup> sh_weights: array<f32, {{ weight_loads * self.points() }}u * TEAM * SEGMENTS>;

@compute @workgroup_size(TEAM * SEGMENTS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) counts: vec3u, @builtin(local_invocation_index) invocation: u32) {
    if workgroup_number(id, counts) >= params.workgroups {
        return;
    }
    let number = params.first_workgroup + workgroup_number(id, counts);
    let target_tiles = (params.targets + TARGETS - 1u) / TARGETS;
    let first_target = number % target_tiles * TARGETS;
    let group = number / target_tiles % params.groups;
    let column = number / target_tiles / params.groups;
    let own = invocation % SEGMENTS;
    let member = invocation / SEGMENTS;

    let row_segments = (params.count + 7u) / 8u;
    let runs = run_count();
{% if tile.terms == 0 %}
    // Segments run on through rows and batch items.
    let segment = column * SEGMENTS + own;
    let row = segment / row_segments % params.target_rows;
    let wanted = segment / row_segments / params.target_rows;
    let steps = params.slots * runs;
{% else %}
    // A workgroup keeps to one row, whose slots it shares. Its segments run on through batch items.
    let segment = column / params.target_rows * SEGMENTS + own;
    let row = column % params.target_rows;
    let wanted = segment / row_segments;
    let steps = list_len(row) * runs;
{% endif %}
    let item = params.first_item + min(wanted, params.items - 1u);
    let first = segment % row_segments * 8u;
    let plane = params.source_rows * params.line_len;

{% for o in 0..channels %}
    {% if winograd > 0 %}
        {% for cell in 0..4 * vectors %}
    var sum{{ o }}_{{ cell }} = 0.0;
        {% endfor %}
    {% else %}
    var low{{ o }} = vec4f();
    var high{{ o }} = vec4f();
    {% endif %}
{% endfor %}
    for (var step = params.first_step; step < min(steps, params.end_step); step++) {
{% if tile.terms == 0 %}
        let blend = computed_blend(step / runs, row, step / runs);
        let weights = blend.weights;
{% else %}
        let blend = listed_blend(row, step / runs);
        let weights = blend.weights * select(1.0, mix[blend.anchor], params.mixed != 0u);
{% endif %}
        let rows = source_origin() + (item * params.groups + group) * params.sources * plane + blend.rows * params.line_len;
        let tap = step % runs * TAPS;
{% if tile.folded == 0 %}
{{ gather::Places { tile: tile, tap: "tap" } }}
{% endif %}
        let slot_weights = weight_origin() + (group * params.sources * params.targets * params.slots + blend.key) * params.kernel + params.first_tap;
{% if winograd == 0 %}
{% for i in 0..weight_loads %}
        let cell{{ i }} = invocation + {{ i }}u * TEAM * SEGMENTS;
        let tap{{ i }} = tap + cell{{ i }} / TARGETS % TAPS;
        let ahead{{ i }} = cell{{ i }} / (TARGETS * TAPS);
        // From this channel on, the cell is beyond the kernel.
        let end{{ i }} = select(0u, max(params.end_source, ahead{{ i }}) - ahead{{ i }}, tap{{ i }} < params.taps);
        let weight{{ i }} = slot_weights + min(first_target + cell{{ i }} % TARGETS, params.targets - 1u) * params.target_stride
            {%- if tile.folded == 0 %} + weight_offset(ahead{{ i }}) + u32(i32(tap{{ i }}) * params.tap_step){% endif %};
{% endfor %}
{% endif %}

        // The channel-mixing loop.
        for (var channel = params.first_source; channel < params.end_source; channel += DEPTH) {
            workgroupBarrier();
{% for i in 0..depth.div_ceil(*team) %}
            {% if (i + 1) * team > depth %}if member + {{ i * team }}u < DEPTH {% endif %}{
            let staged = member + {{ i * team }}u;
            let read = min(channel + staged, channel_count() - 1u);
            let offsets = rows + true_channel(read) * plane;
    {% if tile.folded > 0 %}
{{ gather::Places { tile: tile, tap: "folded_tap(read)" } }}
    {% endif %}
    {% if winograd > 0 %}
{{ transformed::stage_samples() }}
    {% else %}
{{ gather::Stage { tile: tile, memory: "sh_samples", at: "staged * VECTORS * SEGMENTS + own", stride: "SEGMENTS" } }}
    {% endif %}
            }
{% endfor %}
{% for i in 0..weight_loads %}
    {% if winograd > 0 %}
{{ transformed::stage_weights(i) }}
    {% else %}
            let wanted{{ i }} = channel < end{{ i }};
            let value{{ i }} = read_weight(select(slot_weights, weight{{ i }} + weight_offset(channel{% if tile.folded > 0 %} + ahead{{ i }}{% endif %}), wanted{{ i }}));
            sh_weights[cell{{ i }}] = select(0.0, value{{ i }}, wanted{{ i }});
    {% endif %}
{% endfor %}
            workgroupBarrier();
{% for d in 0..depth %}
            {
    {% for vector in 0..vectors %}
                let x{{ vector }} = sh_samples[{{ d * vectors + vector }}u * SEGMENTS + own];
    {% endfor %}
  {% if winograd > 0 %}
{{ transformed::multiply(d) }}
  {% else %}
    {% for j in 0..tile.taps + 4 %}
    {% if j < tile.taps || j >= 4 %}
                let from{{ j }} = vec4f({% for i in j..j + 4 %}x{{ i / 4 }}[{{ i % 4 }}], {% endfor %});
    {% endif %}
    {% endfor %}
    {% for j in 0..tile.taps %}
        {% for o in 0..channels %}
                { let w = vec4f(sh_weights[{{ d * tile.taps + j }}u * TARGETS + member * CHANNELS + {{ o }}u]); low{{ o }} = fma(from{{ j }}, w, low{{ o }}); high{{ o }} = fma(from{{ j + 4 }}, w, high{{ o }}); }
        {% endfor %}
    {% endfor %}
  {% endif %}
            }
{% endfor %}
        }
    }

{% for o in 0..channels %}
{% if winograd > 0 %}{{ transformed::finish(o) }}{% endif %}
    if wanted < params.items {
        store_segment(item, group, first_target + member * CHANNELS + {{ o }}u, row, first, low{{ o }}, high{{ o }});
    }
{% endfor %}
}

fn weight_offset(channel: u32) -> u32 {
    return true_channel(channel) * params.source_stride + u32(i32(folded_tap(channel)) * params.tap_step);
}

fn store_segment(item: u32, group: u32, local: u32, row: u32, first: u32, low: vec4f, high: vec4f) {
    if local >= params.targets {
        return;
    }
    let channel = group * params.targets + local;
    var offset = 0.0;
    if params.biased != 0u {
        offset = bias[channel];
    }
    let line = (item * params.groups * params.targets + channel) * params.target_rows + row;
    let start = line * params.target_len + params.target_start + first * params.target_step;
{% for t in 0..8 %}
    if first + {{ t }}u < params.count {
        write_result(start + {{ t }}u * params.target_step, {% if t < 4 %}low{% else %}high{% endif %}[{{ t % 4 }}] + offset);
    }
{% endfor %}
}
