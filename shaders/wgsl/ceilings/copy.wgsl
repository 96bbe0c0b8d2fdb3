// Copies memory as fast as a kernel can: the ceiling of every kernel that waits for memory.

struct Params {
    count: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> source: array<vec4f>;
@group(0) @binding(2) var<storage, read_write> result: array<vec4f>;

{% include "shared/launch.wgsl" %}

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) counts: vec3u, @builtin(local_invocation_index) lane: u32) {
    let index = workgroup_number(id, counts) * 256u + lane;
    if index < params.count {
        result[index] = source[index];
    }
}
