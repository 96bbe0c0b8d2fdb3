{# Winograd's transform along time, for conv/product. A segment is 8 / results tiles. Samples and taps are transformed
   as they are staged, sums are kept at each point, and only the finished sums are transformed back. Cell
   `tile * points + point` of a segment holds one tile's value at one point. #}
{% import "conv/gather" as gather %}

{# The sum of `row` times the values from `name ~ first` on, or of every other term of it. #}
{% macro dot(row, name, first, start=0, stride=1) -%}
{% for i in range(start, row|length, stride) if row[i] != 0 %}{{ "" if loop.first else " + " }}{{ "" if row[i] == 1 else row[i] ~ " * " }}{{ name }}{{ first + i }}{% endfor %}
{%- endmacro %}

{# Declares a value for each point, from `point ~ at` on. Opposite points share their even and odd terms. #}
{% macro to_points(matrix, name, first, at) %}
{% set last = matrix|length - 1 %}
            let point{{ at }} = {{ dot(matrix[0], name, first) }};
{% for p in range(1, last, 2) %}
            let even{{ at + p }} = {{ dot(matrix[p], name, first, 0, 2) }};
            let odd{{ at + p }} = {{ dot(matrix[p], name, first, 1, 2) }};
            let point{{ at + p }} = even{{ at + p }} + odd{{ at + p }};
            let point{{ at + p + 1 }} = even{{ at + p }} - odd{{ at + p }};
{% endfor %}
            let point{{ at + last }} = {{ dot(matrix[last], name, first) }};
{% endmacro %}

{% macro stage_samples(tile, results, cells) %}
{% set matrix = winograd_matrices(results, tile.taps).samples %}
{% for i in range(7 + tile.taps) %}
            let sample{{ i }} = {{ gather.sample(tile, "offsets", "weights", i) }};
{% endfor %}
{% for t in range(8 // results) %}
{{ to_points(matrix, "sample", t * results, t * matrix|length) }}
{% endfor %}
{% for vector in range(cells // 4) %}
            sh_samples[(staged * VECTORS + {{ vector }}u) * SEGMENTS + own] = vec4f({% for i in range(4) %}point{{ 4 * vector + i }}, {% endfor %});
{% endfor %}
{% endmacro %}

{# An invocation takes all the taps of one source and target channel. #}
{% macro stage_weights(tile, results, load, loads) %}
{% set matrix = winograd_matrices(results, tile.taps).taps %}
            {
            let cell = invocation + {{ load }}u * TEAM * SEGMENTS;
            let staged = channel + cell / TARGETS;
            let start = slot_weights + min(staged, params.sources - 1u) * params.source_stride
                + min(first_target + cell % TARGETS, params.targets - 1u) * params.target_stride;
{% for j in range(tile.taps) %}
    {# An even number of taps gains a last one of zero. #}
    {% set index = "(params.taps - 1u)" if loop.last else j ~ "u" %}
            let tap{{ j }} = select(0.0, read_weight(start + {{ index }} * u32(params.tap_step)), staged < params.end_source{{ " && params.taps == TAPS" if loop.last else "" }});
{% endfor %}
{{ to_points(matrix, "tap", 0, 0) }}
{% for p in range(matrix|length) %}
            sh_weights[{{ p * loads }}u * TEAM * SEGMENTS + cell] = point{{ p }};
{% endfor %}
            }
{% endmacro %}

{% macro multiply(tile, results, channels, d, loads) %}
{% set points = results + tile.taps - 1 %}
{% for p in range(points) %}
    {% for o in range(channels) %}
                { let w = sh_weights[{{ p * loads }}u * TEAM * SEGMENTS + {{ d }}u * TARGETS + member * CHANNELS + {{ o }}u];{% for i in range(p, 8 // results * points, points) %} sum{{ o }}_{{ i }} = fma(x{{ i // 4 }}[{{ i % 4 }}], w, sum{{ o }}_{{ i }});{% endfor %} }
    {% endfor %}
{% endfor %}
{% endmacro %}

{# Declares `low ~ o` and `high ~ o`, the results of one channel. #}
{% macro finish(tile, results, o) %}
{% set matrix = winograd_matrices(results, tile.taps).results %}
{% for half in ["low", "high"] %}
    let {{ half }}{{ o }} = vec4f(
    {% for t in range(4 * loop.index0, 4 * loop.index0 + 4) %}
        {{ dot(matrix[t % results], "sum" ~ o ~ "_", t // results * (results + tile.taps - 1)) }},
    {% endfor %}
    );
{% endfor %}
{% endmacro %}
