fn is_peak(near: vec3f) -> bool {
    return near.y > near.x && near.y >= near.z;
}

// The offset and height of the parabola through a peak and its neighbours.
fn vertex(near: vec3f) -> vec2f {
    let slope = 0.5 * (near.z - near.x);
    let offset = slope / max((near.y - near.x) + (near.y - near.z), 1e-30);
    return vec2f(offset, near.y + 0.5 * slope * offset);
}

