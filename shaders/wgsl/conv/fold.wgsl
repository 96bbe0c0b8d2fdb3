// The input gradient under padding that repeats samples: each sample gathers every padded place that repeats it.

struct Params {
    first: u32,
    count: u32,
    mode: u32,
{% for axis in 0..3 %}
    len{{ axis }}: u32,
    before{{ axis }}: u32,
    after{{ axis }}: u32,
{% endfor %}
    // Which of a sample's places to add.
    first_term: u32,
    end_term: u32,
{{ window::Fields { name: "source" } }}
{{ window::WriterFields {} }}
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> source: array<f32>;
@group(0) @binding(2) var<storage, read_write> result: array<f32>;

{% include "shared/each.wgsl" %}
{{ window::Reader { name: "source", kind: "f32", windowed: true } }}
{{ window::Writer { kind: "f32", activated: false } }}

fn result_at(index: u32) -> f32 {
    let len = vec3u(params.len0, params.len1, params.len2);
    let before = vec3u(params.before0, params.before1, params.before2);
    let after = vec3u(params.after0, params.after1, params.after2);
    let at = vec3u(index / len.z / len.y, index / len.z, index) % len;
    let back = len - 1u - at;
    let padded = before + len + after;

    // Along each axis a sample is repeated by one run of places before the input, and one after.
    var early = before * vec3u(at == vec3u());
    var late = after * vec3u(back == vec3u());
    var early_start = vec3u();
    var late_start = before + len;
    if params.mode == 1u {
        early = vec3u(at - 1u < before);
        late = vec3u(back - 1u < after);
        early_start = before - at;
        late_start += back - 1u;
    } else if params.mode == 3u {
        early = vec3u(back < before);
        late = vec3u(at < after);
        early_start = before - 1u - back;
        late_start += at;
    }
    let terms = early + 1u + late;
    var sum = 0.0;
    for (var term = params.first_term; term < min(terms.x * terms.y * terms.z, params.end_term); term++) {
        let pick = vec3u(term / terms.z / terms.y, term / terms.z, term) % terms;
        let place = select(select(late_start + pick - early - 1u, before + at, pick == early), early_start + pick, pick < early);
        sum += read_source(((index / (len.x * len.y * len.z) * padded.x + place.x) * padded.y + place.y) * padded.z + place.z);
    }
    return sum;
}
