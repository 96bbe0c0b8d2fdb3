{# A binding is a window on a tensor that may be larger: values `base` to `base + len`. Reads outside it give zero and
   writes are dropped. Every kernel is linear in its sources, so its results over their windows add up. #}

{% block fields %}
    {{ name }}_base: u32,
    {{ name }}_len: u32,
{% endblock %}

{# Without `windowed`, every index is in the window. The caller then adds `NAME_origin()` to its offsets once, outside
   its loops, in place of a subtraction at every read. #}
{% block reader %}
fn {{ name }}_origin() -> u32 {
    return 0u{% if !windowed %} - params.{{ name }}_base{% endif %};
}

fn read_{{ name }}(index: u32) -> {{ kind }} {
{% if windowed %}
    let local = index - params.{{ name }}_base;
    return select({{ kind }}(), {{ name }}[min(local, params.{{ name }}_len - 1u)], local < params.{{ name }}_len);
{% else %}
    return {{ name }}[index];
{% endif %}
}
{% endblock %}

{% block writer_fields %}
{{ window::Fields { name: "result" } }}
    accumulate: u32,
{% endblock %}

{% block writer %}
fn write_result(index: u32, sum: {{ kind }}) {
    let local = index - params.result_base;
    if local < params.result_len {
        var value = sum;
        if params.accumulate != 0u {
            value += result[local];
        }
        result[local] = {% if activated %}select(value, value * params.slope, value < {{ kind }}()){% else %}value{% endif %};
    }
}
{% endblock %}
