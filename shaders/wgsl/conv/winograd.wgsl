{# Winograd's transform along time. A segment is 8 / `winograd` tiles. conv/pack_weights transforms the taps,
   conv/product transforms each stage's samples once for its whole team, and only the finished sums are transformed
   back. Sum `tile * points + point` of a segment holds one tile's value at one point. #}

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

{# The members of a team share out the source channels of their segment. #}
{% macro stage_points() %}
{% set matrix = layout.matrices().samples %}
{% for i in 0..layout.depth.div_ceil(*layout.team) %}
            {% if (i + 1) * layout.team > layout.depth %}if member + {{ i * layout.team }}u < DEPTH {% endif %}{
                let staged = member + {{ i * layout.team }}u;
{{ staging::Read { staging: &staging, prefix: "x".to_string(), quads: "own_quad".to_string(), channel: "[staged][0]".to_string(), samples: self.tile.lead..self.tile.span(1) } }}
    {% for t in 0..8 / layout.winograd %}
{{ winograd::ToPoints { matrix: matrix, name: "x", first: tile.lead + t * layout.winograd, at: t * matrix.len() } }}
    {% endfor %}
    {% for quad in 0..self.sums() / 4 %}
                sh_points[staged][{{ quad }}][own] = vec4f({% for i in 0..4 %}point{{ 4 * quad + i }}, {% endfor %});
    {% endfor %}
            }
{% endfor %}
{% endmacro %}

{# Result `t` of the segment in target channel `o`. #}
{% macro result(o, t) -%}
{{ winograd::Dot::new(layout.matrices().results[t % layout.winograd], "sum" ~ o ~ "_", t / layout.winograd * layout.points()) }}
{%- endmacro %}
