// One frame a workgroup: each channel's maximum over bins, into the frame's record.

@group(0) @binding(0) var<storage, read> source: array<vec4f>;
@group(0) @binding(1) var<storage, read_write> records: array<f32>;

{% include "neural/shapes.wgsl" %}
{% include "neural/pooling.wgsl" %}

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let pooled = pool(group.x, lane);
    if lane < WIDTH {
        records[group.x * RECORD + lane] = pooled;
    }
}
