const NOWHERE = 0xffffffffu;

// The sample that a position reads under zeros (0), reflect (1), replicate (2) or circular (3) padding.
fn resolve(position: i32, len: u32, mode: u32) -> u32 {
    let last = i32(len) - 1;
    var index = position;
    index = select(index, last - abs(last - abs(position)), mode == 1u);
    index = select(index, clamp(position, 0, last), mode == 2u);
    index = select(index, position + i32(len) * (i32(position < 0) - i32(position > last)), mode == 3u);
    return select(NOWHERE, u32(index), u32(index) < len);
}

