{# Winograd's transform along time, for conv/product. A segment is 8 / `winograd` tiles. Samples and taps are
   transformed as they are staged, sums are kept at each point, and only the finished sums are transformed back. Cell
   `tile * points + point` of a segment holds one tile's value at one point. #}

{# Declares a value for each point, from `point ~ at` on. Opposite points share their even and odd terms. #}
{% block to_points %}
{% set last = matrix.len() - 1 %}
            let point{{ at }} = {{ winograd::Dot::new(matrix[0], name, *first) }};
{% for p in (1..last).step_by(2) %}
            let even{{ at + p }} = {{ winograd::Dot::new(matrix[p], name, *first).every_other(0) }};
            let odd{{ at + p }} = {{ winograd::Dot::new(matrix[p], name, *first).every_other(1) }};
            let point{{ at + p }} = even{{ at + p }} + odd{{ at + p }};
            let point{{ at + p + 1 }} = even{{ at + p }} - odd{{ at + p }};
{% endfor %}
            let point{{ at + last }} = {{ winograd::Dot::new(matrix[last], name, *first) }};
{% endblock %}

{% macro stage_samples() %}
{% set matrix = self.matrices().samples %}
{% for i in 0..7 + tile.taps %}
            let sample{{ i }} = {{ gather::Sample { tile: tile, i: *i } }};
{% endfor %}
{% for t in 0..8 / winograd %}
{{ winograd::ToPoints { matrix: matrix, name: "sample", first: t * winograd, at: t * matrix.len() } }}
{% endfor %}
{% for vector in 0..vectors %}
            sh_samples[(staged * VECTORS + {{ vector }}u) * SEGMENTS + own] = vec4f({% for i in 0..4 %}point{{ 4 * vector + i }}, {% endfor %});
{% endfor %}
{% endmacro %}

{# An invocation takes all the taps of one source and target channel. #}
{% macro stage_weights(load) %}
{% set matrix = self.matrices().taps %}
            {
            let cell = invocation + {{ load }}u * TEAM * SEGMENTS;
            let staged = channel + cell / TARGETS;
            let start = slot_weights + min(staged, params.sources - 1u) * params.source_stride
                + min(first_target + cell % TARGETS, params.targets - 1u) * params.target_stride;
{% for j in 0..tile.taps %}
    {# An even number of taps gains a last one of zero. #}
    {% if loop.last %}
            let tap{{ j }} = select(0.0, read_weight(start + (params.taps - 1u) * u32(params.tap_step)), staged < params.end_source && params.taps == TAPS);
    {% else %}
            let tap{{ j }} = select(0.0, read_weight(start + {{ j }}u * u32(params.tap_step)), staged < params.end_source);
    {% endif %}
{% endfor %}
{{ winograd::ToPoints { matrix: matrix, name: "tap", first: 0, at: 0 } }}
{% for p in 0..matrix.len() %}
            sh_weights[{{ p * weight_loads }}u * TEAM * SEGMENTS + cell] = point{{ p }};
{% endfor %}
            }
{% endmacro %}

{% macro multiply(d) %}
{% set points = self.points() %}
{% for p in 0..points %}
    {% for o in 0..channels %}
                { let w = sh_weights[{{ p * weight_loads }}u * TEAM * SEGMENTS + {{ d }}u * TARGETS + member * CHANNELS + {{ o }}u];{% for i in (p..4 * vectors).step_by(*points) %} sum{{ o }}_{{ i }} = fma(x{{ i / 4 }}[{{ i % 4 }}], w, sum{{ o }}_{{ i }});{% endfor %} }
    {% endfor %}
{% endfor %}
{% endmacro %}

{# Declares `low ~ o` and `high ~ o`, the results of one channel. #}
{% macro finish(o) %}
{% set matrix = self.matrices().results %}
{% for half in ["low", "high"] %}
    let {{ half }}{{ o }} = vec4f(
    {% for t in 4 * loop.index0..4 * loop.index0 + 4 %}
        {{ winograd::Dot::new(matrix[t % winograd], "sum" ~ o ~ "_", t / winograd * self.points()) }},
    {% endfor %}
    );
{% endfor %}
{% endmacro %}
