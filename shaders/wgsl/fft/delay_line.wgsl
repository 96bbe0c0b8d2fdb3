// The heart of the streaming convolver: each new block's spectrum is the sum of the filter's partitions times the
// spectra of as many earlier blocks, which wait in a ring.
{% import "shared/fft.wgsl" as shared_fft %}

struct Params {
    count: u32,
    size: u32,
    channels: u32,
    filters: u32,
    partitions: u32,
    slots: u32,
    // The slot of the first new block.
    head: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
// [slot, channel, size]
@group(0) @binding(1) var<storage, read> ring: array<vec2f>;
// [filter, partition, size]
@group(0) @binding(2) var<storage, read> filters: array<vec2f>;
// [block, channel, size]
@group(0) @binding(3) var<storage, read_write> result: array<vec2f>;

{% include "shared/launch.wgsl" %}
{{ shared_fft::functions() }}

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) counts: vec3u, @builtin(local_invocation_index) lane: u32) {
    let index = workgroup_number(id, counts) * 256u + lane;
    if index >= params.count {
        return;
    }
    let slot_len = params.channels * params.size;
    let own = index % slot_len / params.size % params.filters * params.partitions * params.size + index % params.size;
    var place = params.head + index / slot_len;
    var sum = vec2f();
    for (var age = 0u; age < params.partitions; age++) {
        sum += times(ring[place * slot_len + index % slot_len], filters[own + age * params.size]);
        place = select(place, params.slots, place == 0u) - 1u;
    }
    result[index] = sum;
}
