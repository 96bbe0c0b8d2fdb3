fn is_peak(near: vec3f) -> bool {
    return near.y > near.x && near.y >= near.z;
}

// The offset and height of the parabola through a peak and its neighbours.
fn vertex(near: vec3f) -> vec2f {
    let slope = 0.5 * (near.z - near.x);
    // A true offset lies within half a bin. Metal's fast math may reorder the sum and round it to 0 on a flat peak.
    let offset = clamp(slope / max((near.y - near.x) + (near.y - near.z), 1e-30), -0.5, 0.5);
    return vec2f(offset, near.y + 0.5 * slope * offset);
}

