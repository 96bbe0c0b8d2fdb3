{# Copies strips of several channels to workgroup memory. A quad is four neighbouring samples, and a cell is what one
   load gives: a quad where rows are aligned, and otherwise one sample. #}

{% block declare %}
{% set name = staging.name %}
// A quad of single samples is no vector, since a write to one component of a vector may race with the others.
alias {{ name }}_Quad = {% if staging.width == 4 %}vec4f{% else %}array<f32, 4>{% endif %};
var<workgroup> sh_{{ name }}: array<array<array<{{ name }}_Quad, {{ staging.quads() }}>, {{ staging.layer_channels }}>, {{ staging.layers() }}>;

fn {{ name }}_swizzled(quad: u32) -> u32 {
    return quad ^ ((quad >> 3u) & {{ staging.swizzle() }}u);
}

fn {{ name }}_first_quad(segment: u32) -> u32 {
    return segment / {{ staging.strip_segments }}u * {{ staging.strip_span.div_ceil(4) }}u + segment % {{ staging.strip_segments }}u * {{ staging.segment_step / 4 }}u;
}
{% endblock %}

{# Declares the strip, the sample within it, and the first channel that an invocation takes in each sweep. #}
{% block assign %}
{% set name = staging.name %}
{% for sweep in staging.sweeps() %}
{% set k = loop.index0 %}
    let {{ name }}_strip{{ k }} = ({{ sweep.first_cell }}u + invocation % {{ sweep.cells }}u) / {{ staging.strip_cells() }}u;
    let {{ name }}_sample{{ k }} = ({{ sweep.first_cell }}u + invocation % {{ sweep.cells }}u) % {{ staging.strip_cells() }}u * {{ staging.width }}u;
    let {{ name }}_place{{ k }} = {{ name }}_swizzled({{ name }}_strip{{ k }} * {{ staging.strip_span.div_ceil(4) }}u + {{ name }}_sample{{ k }} / 4u);
    let {{ name }}_channel{{ k }} = {% if sweep.at_once == 1 %}0u{% else %}min(invocation / {{ sweep.cells }}u, {{ sweep.at_once - 1 }}u){% endif %};
{% endfor %}
{% endblock %}

{# All loads come before any store and outside every branch, so that they are in flight together. The kernel declares
   `NAME_reach ~ k` and `NAME_channels ~ k` for each sweep. #}
{% block load %}
{% set name = staging.name %}
{% for sweep in staging.sweeps() %}
{% set k = loop.index0 %}
    {% for i in 0..sweep.loads %}
            let {{ name }}{{ k }}_{{ i }} = load_{{ name }}({{ name }}_reach{{ k }}, {{ name }}_channels{{ k }}, {{ i * sweep.at_once }}u);
    {% endfor %}
{% endfor %}
{% endblock %}

{% block store %}
{% set name = staging.name %}
{% for sweep in staging.sweeps() %}
{% set k = loop.index0 %}
            {% if sweep.cells * sweep.at_once < staging.invocations %}if invocation < {{ sweep.cells * sweep.at_once }}u {% endif %}{
    {% for i in 0..sweep.loads %}
        {% set first = i * sweep.at_once %}
                {% if first + sweep.at_once > staging.channels %}if {{ name }}_channel{{ k }} < {{ staging.channels - first }}u {% endif %}{
        {% if first % staging.layer_channels + sweep.at_once <= staging.layer_channels %}
                    sh_{{ name }}[{{ first / staging.layer_channels }}][{{ name }}_channel{{ k }} + {{ first % staging.layer_channels }}u]
        {%- else if first % staging.layer_channels == 0 %}
                    sh_{{ name }}[{{ name }}_channel{{ k }} / {{ staging.layer_channels }}u + {{ first / staging.layer_channels }}u][{{ name }}_channel{{ k }} % {{ staging.layer_channels }}u]
        {%- else %}
                    sh_{{ name }}[({{ name }}_channel{{ k }} + {{ first }}u) / {{ staging.layer_channels }}u][({{ name }}_channel{{ k }} + {{ first }}u) % {{ staging.layer_channels }}u]
        {%- endif %}[{{ name }}_place{{ k }}]{% if staging.width == 1 %}[{{ name }}_sample{{ k }} % 4u]{% endif %} = {{ name }}{{ k }}_{{ i }};
                }
    {% endfor %}
            }
{% endfor %}
{% endblock %}

{% block read %}
{% set name = staging.name %}
{% for i in samples.clone() %}
    {% if staging.width == 1 %}
                let {{ prefix }}{{ i }} = sh_{{ name }}{{ channel }}[{{ quads }}{{ i / 4 }}][{{ i % 4 }}];
    {% else %}
        {% if loop.first || i % 4 == 0 %}
                let {{ prefix }}quad{{ i / 4 }} = sh_{{ name }}{{ channel }}[{{ quads }}{{ i / 4 }}];
        {% endif %}
                let {{ prefix }}{{ i }} = {{ prefix }}quad{{ i / 4 }}[{{ i % 4 }}];
    {% endif %}
{% endfor %}
{% endblock %}
