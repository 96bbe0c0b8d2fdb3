{# The entry point of a kernel that has one invocation for each of `params.count` results from `params.first` on. The
   kernel provides `result_at`. #}
{% include "shared/launch.wgsl" %}
@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) counts: vec3u, @builtin(local_invocation_index) lane: u32) {
    let number = workgroup_number(id, counts) * 256u + lane;
    if number < params.count {
        write_result(params.first + number, result_at(params.first + number));
    }
}

