// One frame a workgroup: a context's state from the start of three records, and the bias that follows from it. The
// state goes just after the inputs, where no workgroup reads.

struct Params {
    inputs: u32,
    frames_apart: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
// Rows of STATE: the bias and the weights of the update, then those of the bias.
@group(0) @binding(1) var<storage, read> tables: array<f32>;
@group(0) @binding(2) var<storage, read> ages: array<u32>;
@group(0) @binding(3) var<storage, read_write> records: array<f32>;

{% include "neural/shapes.wgsl" %}

var<workgroup> sh_state: array<f32, STATE>;

@compute @workgroup_size(STATE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    var sum = tables[lane];
    for (var tap = 0u; tap < 3u; tap++) {
        let lag = (2u - tap) * params.frames_apart;
        for (var input = 0u; input < select(0u, params.inputs, lag <= ages[group.x]); input++) {
            sum += records[(group.x - lag) * RECORD + input] * tables[(1u + tap * params.inputs + input) * STATE + lane];
        }
    }
    sh_state[lane] = max(sum, 0.0);
    records[group.x * RECORD + params.inputs + lane] = max(sum, 0.0);
    workgroupBarrier();

    if lane < WIDTH {
        let first = (1u + 3u * params.inputs) * STATE + lane;
        var bias = tables[first];
        for (var input = 0u; input < STATE; input++) {
            bias += sh_state[input] * tables[first + (1u + input) * STATE];
        }
        records[group.x * RECORD + RECORD_BIAS + lane] = bias;
    }
}
