{# Where an invocation lies among the subgroups. Their size and layout are the device's choice, so both are asked for. #}

{% macro declare() %}
struct Subgroup { number: u32, count: u32, first: bool }

var<private> subgroup: Subgroup;
{% endmacro %}

{% macro arguments() -%}
, @builtin(subgroup_id) subgroup_number: u32, @builtin(num_subgroups) subgroup_count: u32, @builtin(subgroup_invocation_id) subgroup_lane: u32
{%- endmacro %}

{% macro enter() %}
    subgroup = Subgroup(subgroup_number, subgroup_count, subgroup_lane == 0u);
{% endmacro %}
