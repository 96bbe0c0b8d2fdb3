{# How fft/pass reads and writes a strided array. Strides and windows count the array's own elements. #}

{% block fields %}
    {{ name }}_outer: u32,
    {{ name }}_step: u32,
    {{ name }}_inner: u32,
    // The array holds `count` points from `first` on. The others are zeros, or are not wanted.
    {{ name }}_first: u32,
    {{ name }}_count: u32,
    // -1 conjugates.
    {{ name }}_sign: f32,
    // Where its factors start in `tables`.
    {{ name }}_factors: u32,
{% endblock %}

{% macro load(kind, factors) %}
{{ window::Reader { name: "source", kind: kind.source_kind(), windowed: true } }}
struct Origin { outer: u32, inner: u32 }

fn origin_of(outer: u32, inner: u32) -> Origin {
    return Origin(outer * params.source_outer, inner * params.source_inner);
}

fn load(origin: Origin, wanted: u32) -> vec2f {
    let place = wanted - params.source_first;
    let point = min(place, params.source_count - 1u);
{% if kind == Access::Complex %}
    var value = read_source(origin.outer + origin.inner + point * params.source_step);
{% elif kind == Access::Hermitian %}
    let mirror = params.source_count - point;
    var value = read_source(origin.outer + origin.inner + min(point, mirror) * params.source_step);
    value.y *= select(sign(f32(i32(mirror) - i32(point))), 0.0, point == 0u);
{% elif kind == Access::Frames %}
    var value = vec2f(read_source(origin.outer + resolve(i32(origin.inner + point) - params.padding, params.source_outer, 1u)), 0.0);
{% else %}
    var value = vec2f(read_source(origin.outer + origin.inner + point * params.source_step), 0.0);
{% endif %}
    value.y *= params.source_sign;
{% if factors %}
    value = times(value, tables[params.source_factors + point]);
{% endif %}
    return select(vec2f(), value, place < params.source_count);
}
{% endmacro %}

{% macro store(kind, factors) %}
{{ window::Writer { kind: kind.result_kind(), activated: false } }}
fn destination_of(outer: u32, inner: u32) -> u32 {
    return outer * params.result_outer + inner * params.result_inner;
}

fn store(destination: u32, wanted: u32, sum: vec2f) {
    let point = wanted - params.result_first;
    if point < params.result_count {
        var value = {% if factors %}times(sum, tables[params.result_factors + point]){% else %}sum{% endif %};
        value *= vec2f(1.0, params.result_sign) * params.scale;
        write_result(destination + point * params.result_step, value{% if kind != Access::Complex %}.x{% endif %});
    }
}
{% endmacro %}
