{# The transform of WorkgroupFft. The kernel provides `lane`, registers v0, v1, ... and `sh_exchange`, and puts the
   twiddles at the start of `tables`. With several lines it provides `own` too; the `seat` block declares both. #}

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

// Multiplies by -i.
fn quarter_turn(a: vec2f) -> vec2f {
    return vec2f(a.y, -a.x);
}

// Multiplies by the square root of -i.
fn eighth_turn(a: vec2f) -> vec2f {
    return (a + quarter_turn(a)) * 0.7071067811865476;
}
{% endmacro %}

{% block seat %}
    let own = invocation / {{ fft.bundle * fft.lanes }}u * {{ fft.bundle }}u + invocation % {{ fft.bundle }}u;
    let lane = invocation / {{ fft.bundle }}u % {{ fft.lanes }}u;
{% endblock %}

{% block transform %}
{% let passes = fft.passes() %}
{% for pass in passes.iter() %}
    {% let groups = pass.groups.len() %}
    { // Radix {{ pass.radix }}
    {% for group in pass.groups %}
        {% let number = loop.index0 %}
        let butterfly{{ number }} = {{ group.index }};
        let place{{ number }} = butterfly{{ number }} % {{ pass.span }}u;
        {% if pass.span > 1 %}
        {% for input in 1..pass.radix %}
        {% let register = number + input * groups %}
        v{{ register }} = times(v{{ register }}, tables[{{ pass.twiddles + (input - 1) * pass.span }}u + place{{ number }}]);
        {% endfor %}
        {% endif %}
    {% endfor %}
    {% for butterfly in pass.butterflies %}
        {% let first = butterfly.registers[0] %}
        {% if butterfly.registers.len() == 2 %}
        {% let second = butterfly.registers[1] %}
        { let difference = v{{ first }} - v{{ second }}; v{{ first }} += v{{ second }}; v{{ second }} = difference; }
        {% else %}
        {
            {% for [a, b] in butterfly.pairs() %}
            let sum{{ loop.index }} = v{{ a }} + v{{ b }};
            let difference{{ loop.index }} = quarter_turn(v{{ a }} - v{{ b }});
            {% endfor %}
            {% for [a, b] in butterfly.pairs() %}
            {% let factors = butterfly.factors(&loop.index) %}
            {
                let even = v{{ first }}{% for factor in factors.iter() %} + sum{{ loop.index }} * {{ factor[0] }}{% endfor %};
                let odd = {% for factor in factors.iter() %}{% if !loop.first %} + {% endif %}difference{{ loop.index }} * {{ factor[1] }}{% endfor %};
                v{{ a }} = even + odd;
                v{{ b }} = even - odd;
            }
            {% endfor %}
            v{{ first }} = v{{ first }}{% for _ in butterfly.pairs() %} + sum{{ loop.index }}{% endfor %};
        }
        {% endif %}
        {% for (register, value) in butterfly.rotations %}
        v{{ register }} = {{ value }};
        {% endfor %}
    {% endfor %}
    {% for register in pass.results %}
        let result{{ loop.index0 }} = v{{ register }};
    {% endfor %}
    {% if loop.last %}
        {% for i in 0..pass.results.len() %}
        v{{ i }} = result{{ i }};
        {% endfor %}
    {% else if fft.size.is_power_of_two() %}
        {# Only the last pass has several groups. #}
        let line_start = {{ fft.first_cell(fft.size * fft.bundle) }};
        let sent = slot(line_start + ((lane - place0) * {{ pass.radix }}u + place0) * {{ fft.bundle }}u);
        let received = slot(line_start + lane * {{ fft.bundle }}u);
        {% for part in ["x", "y"] %}
        workgroupBarrier();
        {% for i in 0..fft.points %}
        sh_exchange[sent ^ slot({{ i * pass.span * fft.bundle }}u)] = result{{ i }}.{{ part }};
        {% endfor %}
        workgroupBarrier();
        {% for i in 0..fft.points %}
        v{{ i }}.{{ part }} = sh_exchange[received ^ slot({{ i * fft.lanes * fft.bundle }}u)];
        {% endfor %}
        {% endfor %}
    {% else %}
        {% let next = passes[loop.index] %}
        {% let finished = pass.radix * pass.span %}
        {% let padded = finished + pass.padding %}
        let line_start = {{ fft.first_cell(fft.pitch()) }};
        {% for number in 0..groups %}
        let sent{{ number }} = line_start + (butterfly{{ number }} / {{ pass.span }}u * {{ padded }}u + place{{ number }}) * {{ fft.bundle }}u;
        {% endfor %}
        {% for group in next.groups %}
        let received{{ loop.index0 }} = line_start + ({{ group.index }} + {{ group.index }} / {{ finished }}u * {{ pass.padding }}u) * {{ fft.bundle }}u;
        {% endfor %}
        {% for part in ["x", "y"] %}
        workgroupBarrier();
        {% for group in pass.groups %}
        {% let number = loop.index0 %}
        {{ group.if_held() }}{
            {% for result in 0..pass.radix %}
            sh_exchange[sent{{ number }} + {{ result * pass.span * fft.bundle }}u] = result{{ number + result * groups }}.{{ part }};
            {% endfor %}
        }
        {% endfor %}
        workgroupBarrier();
        {% for i in 0..next.results.len() %}
        {% let offset = i / next.groups.len() * (fft.size / next.radix / finished) * padded * fft.bundle %}
        v{{ i }}.{{ part }} = sh_exchange[received{{ i % next.groups.len() }} + {{ offset }}u];
        {% endfor %}
        {% endfor %}
    {% endif %}
    }
{% endfor %}
{% endblock %}

{# Declares mirror0, mirror1, ...: for each of the first `count` registers, the point at minus its index. Point 0 is
   its own mirror, so its lane only repeats its neighbour's read, which takes no further turn at a bank. #}
{% block mirrors %}
{% let points = fft.outputs() %}
    let mirror_start = {{ fft.first_cell(fft.pitch()) }};
{% for part in ["x", "y"] %}
    workgroupBarrier();
    {% for point in points.iter() %}
    {{ point.if_held() }}{ sh_exchange[mirror_start + {{ point.index }} * {{ fft.bundle }}u] = v{{ loop.index0 }}.{{ part }}; }
    {% endfor %}
    workgroupBarrier();
    let mirror_{{ part }}0 = select(sh_exchange[mirror_start + ({{ fft.size }}u - max({{ points[0].index }}, 1u)) * {{ fft.bundle }}u], v0.{{ part }}, lane == 0u);
    {% for i in 1..count %}
    let mirror_{{ part }}{{ i }} = sh_exchange[mirror_start + ({{ fft.size }}u - {{ points[i].index }}) * {{ fft.bundle }}u];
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
