// Several layers of the trunk, each with its bias, ReLU and residual, whose intermediate results never leave the
// workgroup. The twin of `convolve` in core's neural reference.
//
// A workgroup covers all bins, and walks through frames that lie STEP apart. In each turn an invocation holds every
// channel of its bins in FRAMES of those frames. The first layer gathers its taps from global memory. Each later layer
// gets its input through workgroup memory, a few channels at a time, and adds it to the sums of all the frames that
// read it. Sums of later frames stay in registers until the next turn.
{% set part = self.part_type() %}
{% set width = self.part_width() %}

{# Declares the sums of a layer, for the frames in a range. #}
{% macro declare_sums(index, layer, range) %}
{% for c in range %}
    {% for r in 0..self.rounds(layer) %}
        {% for o in 0..layer.outputs / 4 %}
        var sum{{ index }}_{{ c }}_{{ r }}_{{ o }} = vec4f();
        {% endfor %}
    {% endfor %}
{% endfor %}
{% endmacro %}

{# Declares where the bins of each round read through `tap`, and with what shares. What lies off the axis is read
   elsewhere, and has no share. #}
{% macro find_bins(layer) %}
{% for r in 0..self.rounds(layer) %}
            let bins{{ r }} = lane + {{ r * lanes }}u + bitcast<u32>(i32(tap.y)) + vec2u(0u, 1u);
            let places{{ r }} = min(bins{{ r }}, vec2u({{ layer.input_bins - 1 }}u));
            let shares{{ r }} = select(vec2f(), vec2f(1.0 - tap.z, tap.z), bins{{ r }} < vec2u({{ layer.input_bins }}u));
{% endfor %}
{% endmacro %}

{# Multiplies component `i` of every `x` by one row of weights, and adds it to the sums `ahead` frames later. #}
{% macro multiply(index, layer, row, i, ahead) %}
                {
                    let w = tables[{{ row }}];
{% for c in 0..frames %}
    {% for r in 0..self.rounds(layer) %}
                   {% for o in 0..layer.outputs / 4 %} sum{{ index }}_{{ c + ahead }}_{{ r }}_{{ o }} += w[{{ o }}] * x{{ c }}_{{ r }}[{{ i }}];{% endfor %}
    {% endfor %}
{% endfor %}
                }
{% endmacro %}

{# Puts some channels of the results of layer `from` into workgroup memory: the part whose number is `part`. #}
{% macro share(from) %}
            workgroupBarrier();
{% for p in 0..layers[from].outputs / width %}
    {% for r in 0..self.rounds(layers[from]) %}
            if part == {{ p }}u && lane + {{ r * lanes }}u < {{ layers[from].bins }}u {
        {% for c in 0..frames %}
                sh_exchange[{{ c }}][lane + {{ r * lanes }}u] = y{{ from }}_{{ c }}_{{ r }}_{{ p * width / 4 }}{% if width == 2 %}{% if p % 2 == 0 %}.xy{% else %}.zw{% endif %}{% endif %};
        {% endfor %}
            }
    {% endfor %}
{% endfor %}
            workgroupBarrier();
{% endmacro %}

struct Params {
    // The frames from one of a workgroup's frames to the next.
    step: u32,
    // The frames by which the first layer's residual lags.
    residual_lag: u32,
    // For each layer, the rows of `tables` at which its taps, weights and bias start. The bias has a row for each bin
    // if its stride is 1, and one for all if that is 0.
{% for index in 0..layers.len() %}
    {% for field in ["taps", "weights", "bias", "bias_stride"] %}
    {{ field }}{{ index }}: u32,
    {% endfor %}
{% endfor %}
}

// The frames in the planes, and the turns of each workgroup.
struct Extent { frames: u32, turns: u32 }

@group(0) @binding(0) var<uniform> params: Params;
// A row holds the weights of one input channel for every output channel, or the lag, shift and share of a tap.
@group(0) @binding(1) var<storage, read> tables: array<array<vec4f, {{ self.row_len() / 4 }}>>;
@group(0) @binding(2) var<storage, read> extent: Extent;
@group(0) @binding(3) var<storage, read> ages: array<u32>;
@group(0) @binding(4) var<storage, read> source: array<vec4f>;
@group(0) @binding(5) var<storage, read_write> result: array<vec4f>;
{% if context || pooled %}
@group(0) @binding(6) var<storage, read_write> records: array<vec4f>;
{% endif %}

{% include "neural/shapes.wgsl" %}
const LANES = {{ lanes }}u;
const FRAMES = {{ frames }}u;
// The frames at the start of a walk that only fill the sums of later ones.
const WARM_UP = {{ self.warm_up() }}u;

{% if layers.len() > 1 || pooled %}
var<workgroup> sh_exchange: array<array<{{ part }}, {{ self.exchanged_bins() }}>, FRAMES>;
{% endif %}
{% if pooled %}
// The bits of each channel's maximum. Floats that are not negative compare as their bits do.
var<workgroup> sh_pooled: array<array<atomic<u32>, WIDTH>, FRAMES>;
{% endif %}

// A frame before the first wraps around to beyond the last. Both get an age of 0, and no tap reads them.
fn age_of(frame: u32) -> u32 {
    return select(0u, ages[min(frame, extent.frames - 1u)], frame < extent.frames);
}

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let step = params.step;
    let first_kept = group.x % step + group.x / step * (extent.turns * FRAMES - WARM_UP) * step;
{% for (index, layer) in layers.iter().enumerate().skip(1) %}
{{ declare_sums(index, layer, 0..layer.reach) }}
    {% if layer.residual == Some(1) %}
        {% for r in 0..self.rounds(layer) %}
            {% for o in 0..layer.outputs / 4 %}
    var earlier{{ index }}_{{ r }}_{{ o }} = vec4f();
            {% endfor %}
        {% endfor %}
    {% endif %}
{% endfor %}

    for (var turn = 0u; turn < extent.turns && first_kept + turn * FRAMES * step < extent.frames + WARM_UP * step; turn++) {
{% for c in 0..frames + self.warm_up() %}
        let frame{{ c }} = first_kept + (turn * FRAMES + {{ c }}u - WARM_UP) * step;
        let age{{ c }} = age_of(frame{{ c }});
{% endfor %}
{% for c in 0..frames %}
        let read{{ c }} = min(frame{{ c }}, extent.frames - 1u);
        let keeps{{ c }} = turn * FRAMES + {{ c }}u >= WARM_UP && frame{{ c }} < extent.frames;
{% endfor %}

{% for (index, layer) in layers.iter().enumerate() %}
{% set quads = layer.inputs.div_ceil(4) %}
{{ declare_sums(index, layer, layer.reach..layer.reach + frames) }}
    {% if index == 0 %}
        for (var row = params.taps0; row < params.weights0; row++) {
            let tap = tables[row][0];
            let lag = u32(tap.x);
            let weights = params.weights0 + (row - params.taps0) * {{ layer.inputs }}u;
{{ find_bins(layer) }}
        {% for c in 0..frames %}
            let start{{ c }} = (read{{ c }} - min(lag, age{{ c }})) * {{ quads * layer.input_bins }}u;
        {% endfor %}
        {% for g in 0..quads %}
            {
            {% for c in 0..frames %}
                {% for r in 0..self.rounds(layer) %}
                let at{{ c }}_{{ r }} = start{{ c }} + places{{ r }} + {{ g * layer.input_bins }}u;
                let shares{{ c }}_{{ r }} = shares{{ r }} * f32(lag <= age{{ c }});
                let x{{ c }}_{{ r }} = source[at{{ c }}_{{ r }}.x] * shares{{ c }}_{{ r }}.x{% if layer.blended %} + source[at{{ c }}_{{ r }}.y] * shares{{ c }}_{{ r }}.y{% endif %};
                {% endfor %}
            {% endfor %}
            {% for i in 0..(layer.inputs - 4 * g).min(4) %}
{{ multiply(index, layer, format!("weights + {}u", 4 * g + i), i, 0) }}
            {% endfor %}
            }
        {% endfor %}
        }
    {% else %}
      {% for pass in self.passes(layer) %}
        for (var part = 0u; part < {{ layer.inputs / width }}u; part++) {
{{ share(index - 1) }}
            // Here a tap stands for all those with its shift. Its weights are by step into the past and input channel.
            for (var row = params.taps{{ index }}; row < params.weights{{ index }}; row++) {
            let tap = tables[row][0];
            let weights = params.weights{{ index }} + (row - params.taps{{ index }}) * {{ (layer.reach + 1) * layer.inputs }}u + part * {{ width }}u;
{{ find_bins(layer) }}
        {% for c in 0..frames %}
            {% for r in 0..self.rounds(layer) %}
            let input{{ c }}_{{ r }} = sh_exchange[{{ c }}][places{{ r }}.x] * shares{{ r }}.x{% if layer.blended %} + sh_exchange[{{ c }}][places{{ r }}.y] * shares{{ r }}.y{% endif %};
            {% endfor %}
        {% endfor %}
        {% for ahead in pass.clone() %}
            {
            {% for c in 0..frames %}
                {% for r in 0..self.rounds(layer) %}
                let x{{ c }}_{{ r }} = input{{ c }}_{{ r }}{% if ahead > 0 %} * f32({{ ahead }}u * step <= age{{ c + ahead }}){% endif %};
                {% endfor %}
            {% endfor %}
            {% for i in 0..width %}
{{ multiply(index, layer, format!("weights + {}u", ahead * layer.inputs + i), i, ahead) }}
            {% endfor %}
            }
        {% endfor %}
            }
        }
      {% endfor %}
    {% endif %}

    {% for r in 0..self.rounds(layer) %}
        let bin{{ index }}_{{ r }} = min(lane + {{ r * lanes }}u, {{ layer.bins - 1 }}u);
        let bias{{ index }}_{{ r }} = tables[params.bias{{ index }} + bin{{ index }}_{{ r }} * params.bias_stride{{ index }}];
        {% for o in 0..layer.outputs / 4 %}
            {% for c in 0..frames %}
        let y{{ index }}_{{ c }}_{{ r }}_{{ o }} = max(sum{{ index }}_{{ c }}_{{ r }}_{{ o }} + bias{{ index }}_{{ r }}[{{ o }}]
                {%- if index == 0 && context %} + records[(read{{ c }} * RECORD + RECORD_BIAS) / 4u + {{ o }}u]{% endif %}, vec4f())
                {%- if layer.residual.is_none() %}
                {%- else if index == 0 %} + source[((read{{ c }} - min(params.residual_lag, age{{ c }})) * {{ quads }}u + {{ o }}u) * {{ layer.input_bins }}u + bin0_{{ r }}] * f32(params.residual_lag <= age{{ c }})
                {%- else if layer.residual == Some(0) %} + y{{ index - 1 }}_{{ c }}_{{ r }}_{{ o }}
                {%- else if c == 0 %} + earlier{{ index }}_{{ r }}_{{ o }} * f32(step <= age0)
                {%- else %} + y{{ index - 1 }}_{{ c - 1 }}_{{ r }}_{{ o }} * f32(step <= age{{ c }})
                {%- endif %};
            {% endfor %}
            {% if index > 0 && layer.residual == Some(1) %}
        earlier{{ index }}_{{ r }}_{{ o }} = y{{ index - 1 }}_{{ frames - 1 }}_{{ r }}_{{ o }};
            {% endif %}
            {% for c in 0..layer.reach %}
        sum{{ index }}_{{ c }}_{{ r }}_{{ o }} = sum{{ index }}_{{ c + frames }}_{{ r }}_{{ o }};
            {% endfor %}
        {% endfor %}
    {% endfor %}
{% endfor %}

{% set last = layers.len() - 1 %}
{% for c in 0..frames %}
    {% for r in 0..self.rounds(layers[last]) %}
        if keeps{{ c }} && lane + {{ r * lanes }}u < {{ layers[last].bins }}u {
        {% for o in 0..layers[last].outputs / 4 %}
            result[(frame{{ c }} * {{ layers[last].outputs / 4 }}u + {{ o }}u) * {{ layers[last].bins }}u + lane + {{ r * lanes }}u] = y{{ last }}_{{ c }}_{{ r }}_{{ o }};
        {% endfor %}
        }
    {% endfor %}
{% endfor %}
{% if pooled %}

        // The next layer's context needs each channel's maximum over bins. Invocations share out the bins of each frame.
        workgroupBarrier();
        for (var cell = lane; cell < FRAMES * WIDTH; cell += LANES) {
            atomicStore(&sh_pooled[cell / WIDTH][cell % WIDTH], 0u);
        }
        for (var part = 0u; part < WIDTH / {{ width }}u; part++) {
{{ share(last) }}
            if lane < 8u * FRAMES {
                var most = {{ part }}();
                for (var bin = lane % 8u; bin < {{ layers[last].bins }}u; bin += 8u) {
                    most = max(most, sh_exchange[lane / 8u][bin]);
                }
    {% for i in 0..width %}
                atomicMax(&sh_pooled[lane / 8u][part * {{ width }}u + {{ i }}u], bitcast<u32>(most[{{ i }}]) & 0x7fffffffu);
    {% endfor %}
            }
        }
        workgroupBarrier();
        let own = lane / (WIDTH / 4u);
        let frame = frame0 + own * step;
        if own < FRAMES && turn * FRAMES + own >= WARM_UP && frame < extent.frames {
            let first = lane % (WIDTH / 4u) * 4u;
            records[(frame * RECORD + first) / 4u] = bitcast<vec4f>(vec4u({% for i in 0..4 %}atomicLoad(&sh_pooled[own][first + {{ i }}u]), {% endfor %}));
        }
{% endif %}
    }
}
