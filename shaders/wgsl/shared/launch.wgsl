// Launches beyond the limit of one dimension fold into a second, which may add surplus workgroups.
fn workgroup_number(id: vec3u, counts: vec3u) -> u32 {
    return id.y * counts.x + id.x;
}

