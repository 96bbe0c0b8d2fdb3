{# The transform of WorkgroupFft. The kernel provides `lane`, registers v0, v1, ... and `sh_exchange`, and puts the
   twiddles at the start of `tables`. `base` is where this transform's cells start in `sh_exchange`. #}

{% macro functions() %}
fn times(a: vec2f, b: vec2f) -> vec2f {
    return vec2f(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

fn conjugate(a: vec2f) -> vec2f {
    return vec2f(a.x, -a.y);
}

// Scatters strided accesses over the memory banks with no padding, for which the largest transform has no room.
// It is linear over XOR, so the part of an index that is constant folds away.
fn slot(index: u32) -> u32 {
    return index ^ ((index >> 4u) & 31u) ^ ((index >> 8u) & 14u);
}

const COS_16TH = 0.9238795325112867;
const SIN_16TH = 0.3826834323650898;
const COS_8TH = 0.7071067811865476;
{% endmacro %}

{% macro turned(sixteenths) -%}
{{ ["d", "times(d, vec2f(COS_16TH, -SIN_16TH))", "vec2f(d.x + d.y, d.y - d.x) * COS_8TH",
    "times(d, vec2f(SIN_16TH, -COS_16TH))", "vec2f(d.y, -d.x)", "times(d, vec2f(-SIN_16TH, -COS_16TH))",
    "vec2f(d.y - d.x, -d.x - d.y) * COS_8TH", "times(d, vec2f(-COS_16TH, -SIN_16TH))"][*sixteenths] }}
{%- endmacro %}

{% block transform %}
{% for pass in fft.passes %}
    { // Radix {{ pass.radix }}
    {% for group in 0..pass.groups %}
        let place{{ group }} = (lane + {{ group * fft.lanes }}u) % {{ pass.span }}u;
        {% if pass.span > 1 %}
        {% for input in 1..pass.radix %}
        {% set register = group + input * pass.groups %}
        v{{ register }} = times(v{{ register }}, tables[{{ pass.twiddles + (input - 1) * pass.span }}u + place{{ group }}]);
        {% endfor %}
        {% endif %}
    {% endfor %}
    {% for [a, b, sixteenths] in pass.butterflies %}
        { let d = v{{ a }} - v{{ b }}; v{{ a }} += v{{ b }}; v{{ b }} = {{ turned(sixteenths) }}; }
    {% endfor %}
    {% for register in pass.results %}
        let result{{ loop.index0 }} = v{{ register }};
    {% endfor %}
    {% if loop.last %}
        {% for i in 0..fft.points %}
        v{{ i }} = result{{ i }};
        {% endfor %}
    {% else %}
        {# Only the last pass has several groups. #}
        let sent = slot({{ base }} + (lane - place0) * {{ pass.radix }}u + place0);
        let received = slot({{ base }} + lane);
        {% for part in ["x", "y"] %}
        workgroupBarrier();
        {% for i in 0..fft.points %}
        sh_exchange[sent ^ slot({{ i * pass.span }}u)] = result{{ i }}.{{ part }};
        {% endfor %}
        workgroupBarrier();
        {% for i in 0..fft.points %}
        let {{ part }}{{ i }} = sh_exchange[received ^ slot({{ i * fft.lanes }}u)];
        {% endfor %}
        {% endfor %}
        {% for i in 0..fft.points %}
        v{{ i }} = vec2f(x{{ i }}, y{{ i }});
        {% endfor %}
    {% endif %}
    }
{% endfor %}
{% endblock %}

{# Declares mirror0, mirror1, ...: for each of the first `count` registers, the point at minus its index. #}
{% block mirrors %}
{% for part in ["x", "y"] %}
    workgroupBarrier();
    {% for i in 0..fft.points %}
    sh_exchange[{{ base }} + lane + {{ i * fft.lanes }}u] = v{{ i }}.{{ part }};
    {% endfor %}
    workgroupBarrier();
    {% for i in 0..count %}
    let mirror_{{ part }}{{ i }} = sh_exchange[{{ base }} + ({{ fft.size - i * fft.lanes }}u - lane) % {{ fft.size }}u];
    {% endfor %}
{% endfor %}
{% for i in 0..count %}
    let mirror{{ i }} = vec2f(mirror_x{{ i }}, mirror_y{{ i }});
{% endfor %}
{% endblock %}

{% macro real_functions() %}
// A bin of a real signal's spectrum, from the transform of its samples taken in pairs.
fn unpair(point: vec2f, mirror: vec2f, root: vec2f) -> vec2f {
    let odd = vec2f(point.y + mirror.y, mirror.x - point.x);
    return 0.5 * (point + conjugate(mirror) + times(odd, root));
}
{% endmacro %}
