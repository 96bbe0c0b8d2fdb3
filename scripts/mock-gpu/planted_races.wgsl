// A test of the race check. The comment beside a variable is what the check must report, and the others must pass.

struct Pair {
    scale: f32,
    rows: array<vec2f, 3>,
}

var<workgroup> sound_nest: array<array<array<vec4f, 2>, 16>, 4>;
var<workgroup> sound_structs: array<Pair, 64>;
var<workgroup> sound_components: array<vec4f, 64>;
var<workgroup> sound_counter: atomic<u32>;
var<workgroup> early_read_of_nest: array<array<vec4f, 16>, 4>; // read after write
var<workgroup> early_write_of_struct: array<Pair, 64>; // write after read
var<workgroup> shared_vector: array<vec2f, 32>; // write after write
var<workgroup> unwritten_component: array<vec4f, 64>; // read of unwritten memory
var<workgroup> unwritten_member: array<Pair, 64>; // read of unwritten memory
var<workgroup> unset_counter: atomic<u32>; // read of unwritten memory
var<workgroup> early_total: atomic<u32>; // read after write
var<workgroup> late_reset: array<atomic<u32>, 2>; // write after write
var<workgroup> behind_storage_barrier: f32; // read after write

@compute @workgroup_size(16, 4)
fn main(@builtin(local_invocation_id) id: vec3u) {
    let own = id.y * 16u + id.x;
    let next = (own + 1u) % 64u;
    sound_nest[id.y][id.x] = array(vec4f(1.0), vec4f(2.0));
    sound_structs[own] = Pair();
    sound_components[own][own % 4u] = 1.0;
    early_read_of_nest[id.y][id.x] = vec4f(1.0);
    early_write_of_struct[own] = Pair();
    shared_vector[own / 2u][own % 2u] = 1.0;
    unwritten_component[own].x = 1.0;
    unwritten_member[own].rows[0] = vec2f(1.0);
    atomicAdd(&unset_counter, 1u);
    if own == 0u {
        atomicStore(&sound_counter, 0u);
        atomicStore(&early_total, 0u);
        atomicStore(&late_reset[1], 0u);
    }
    workgroupBarrier();

    let row = &sound_nest[next / 16u];
    var sum = (*row)[next % 16u][1].w + sound_structs[next].scale + sound_components[next][next % 4u];
    sound_structs[own].rows[2] = vec2f(sum);
    atomicAdd(&sound_counter, 1u);
    early_read_of_nest[id.y][id.x].z = 2.0;
    sum += early_write_of_struct[next].rows[1].x + unwritten_component[next].y + unwritten_member[next].scale;
    atomicAdd(&early_total, 1u);
    atomicAdd(&late_reset[1], 1u);
    if own == 0u {
        behind_storage_barrier = 1.0;
    }
    storageBarrier();

    sum += early_read_of_nest[next / 16u][next % 16u].z + f32(atomicLoad(&early_total)) + behind_storage_barrier;
    early_write_of_struct[own].rows[1] = vec2f(sum);
    if own == 0u {
        atomicStore(&late_reset[1], 0u);
    }
    workgroupBarrier();

    sound_components[own].x = f32(atomicLoad(&sound_counter)) + sound_structs[next].rows[2].y;
}
