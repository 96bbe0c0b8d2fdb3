// Reductions over the bins of one frame, by a workgroup in which 16 invocations share each group of four channels.
const LANES = 64u;

var<workgroup> sh_parts: array<vec4f, LANES>;

fn cell(frame: u32, channels: u32, bin: u32) -> vec4f {
    return source[(frame * (WIDTH / 4u) + channels) * BINS + bin];
}

// Joins the parts of each channel, and gives invocation `lane` channel `lane % WIDTH`: its maximum, and its sum.
fn join(lane: u32, part: vec4f) -> vec2f {
    workgroupBarrier();
    sh_parts[lane] = part;
    workgroupBarrier();
    var joined = vec2f();
    for (var other = 0u; other < 16u; other++) {
        let value = sh_parts[lane % WIDTH / 4u * 16u + other][lane % 4u];
        joined = vec2f(max(joined.x, value), joined.y + value);
    }
    return joined;
}

fn pool(frame: u32, lane: u32) -> f32 {
    var most = vec4f();
    for (var bin = lane % 16u; bin < BINS; bin += 16u) {
        most = max(most, cell(frame, lane / 16u, bin));
    }
    return join(lane, most).x;
}
