// 512 multiply-adds a turn, in 16 independent chains and with no memory: the ceiling of every kernel that computes.

struct Params {
    turns: u32,
    // Parameters, so that the compiler cannot fold the chains.
    factor: f32,
    step: f32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read_write> result: array<f32>;

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let factor = vec4f(params.factor);
    let step = vec4f(params.step);
{% for chain in 0..4 %}
    var sum{{ chain }} = f32(id.x % 256u) + vec4f(0.0, 1.0, 2.0, 3.0) + {{ 4 * chain }}.0;
{% endfor %}
    for (var turn = 0u; turn < params.turns; turn++) {
{% for repeat in 0..32 %}
       {% for chain in 0..4 %} sum{{ chain }} = fma(sum{{ chain }}, factor, step);{% endfor %}

{% endfor %}
    }
    result[id.x] = dot(sum0 + sum1 + sum2 + sum3, vec4f(1.0));
}
