// The last step of the inverse STFT: each sample gathers the windowed frames, of [batch, size, frames], that cover it.

struct Params {
    first: u32,
    count: u32,
    signal_len: u32,
    size: u32,
    hop: u32,
    frames: u32,
    padding: u32,
    // The overlapping frames to add, counted back from the latest.
    first_term: u32,
    end_term: u32,
{{ window::Fields { name: "source" } }}
{{ window::Fields { name: "envelope" } }}
{{ window::WriterFields {} }}
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> source: array<f32>;
@group(0) @binding(2) var<storage, read> envelope: array<f32>;
@group(0) @binding(3) var<storage, read_write> result: array<f32>;

{% include "shared/each.wgsl" %}
{{ window::Reader { name: "source", kind: "f32", windowed: true } }}
{{ window::Reader { name: "envelope", kind: "f32", windowed: true } }}
{{ window::Writer { kind: "f32", activated: false } }}

fn result_at(index: u32) -> f32 {
    let sample = index % params.signal_len;
    let position = sample + params.padding;
    var sum = 0.0;
    for (var term = params.first_term; term < params.end_term; term++) {
        let frame = position / params.hop - term;
        let place = position % params.hop + term * params.hop;
        let value = read_source((index / params.signal_len * params.size + place) * params.frames + frame);
        sum += select(0.0, value, frame < params.frames && place < params.size);
    }
    return sum * read_envelope(sample);
}
