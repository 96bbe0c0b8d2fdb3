//! Every kernel is valid WGSL and fits the limits that it claims, with no device needed.

use std::collections::HashSet;

use descant_shaders::{Kernel, Knob, Product, RowTile, TimeAxis, Variants, WeightGradient};
use naga::valid::{Capabilities, ValidationFlags, Validator};

#[test]
fn every_sample_is_valid_and_within_its_limits() {
    check(Kernel::samples());
}

#[test]
fn knobs_combine_within_default_limits() {
    let mut kernels = HashSet::new();
    // The lowest and the highest value of every knob at once, with each size of Winograd's transform.
    for (pick, winograd) in [(Iterator::min as fn(_) -> _, 4), (Iterator::max, 0), (Iterator::max, 2)] {
        let extreme = |variants: Variants, knob: Knob| variants.with(knob, *pick(knob.values().iter())?);
        let variants = Knob::ALL.into_iter().try_fold(Variants::default(), extreme).unwrap();
        kernels.extend(Kernel::samples_of(&variants.with(Knob::Winograd, winograd).unwrap()));
    }
    assert!(kernels.iter().all(|kernel| kernel.workgroup_bytes() == Variants::PORTABLE_WORKGROUP_BYTES));
    check(kernels);
}

#[test]
fn every_direct_layer_has_a_tile_within_default_limits() {
    let mut kernels = Vec::new();
    for (len, taps) in
        [1, 7, 16, 173, 256].into_iter().flat_map(|len| [0, 1, 2, 3, 5, 7, 8, 33].map(|taps| (len, taps)))
    {
        for (stride, dilation) in [(1, 1), (2, 1), (1, 4), (2, 4), (3, 1)] {
            let time =
                TimeAxis { stride, dilation, results: usize::div_ceil(len, stride), ..TimeAxis::same(len, taps) };
            for (inputs, outputs) in
                [1, 3, 20, 500].into_iter().flat_map(|inputs| [1, 3, 20, 500].map(|outputs| (inputs, outputs)))
            {
                let tile = RowTile::new(time, inputs, outputs);
                let (inputs, _) = tile.channels_and_runs(inputs, taps);
                let winograd = (2..=7).contains(&taps) && (stride, dilation) == (1, 1);
                for (_, variants) in Variants::default().neighbours() {
                    kernels.push(Kernel::Product(Product::new(tile, inputs, outputs, winograd, &variants)));
                    kernels.push(Kernel::WeightGradient(WeightGradient::new(tile, inputs, outputs, &variants)));
                }
            }
        }
    }
    assert!(kernels.iter().all(|kernel| kernel.workgroup_bytes() == Variants::PORTABLE_WORKGROUP_BYTES));
    // Rendering is slow, so a prime step samples the list.
    check(kernels.into_iter().step_by(997));
}

#[test]
fn the_default_variants_are_portable() {
    let portable = |kernel: &Kernel| !kernel.needs_subgroups() && kernel.workgroup_bytes() == 16_384;
    assert!(Kernel::samples_of(&Variants::default()).iter().all(portable));
    assert!(Kernel::samples().iter().any(Kernel::needs_subgroups));
}

fn check(kernels: impl IntoIterator<Item = Kernel>) {
    for kernel in kernels {
        let (name, source) = (kernel.name(), kernel.source());
        let module =
            naga::front::wgsl::parse_str(&source).unwrap_or_else(|e| panic!("{name}: {}", e.emit_to_string(&source)));
        let capabilities = if kernel.needs_subgroups() { Capabilities::SUBGROUP } else { Capabilities::empty() };
        let mut validator = Validator::new(ValidationFlags::all(), capabilities);
        validator.validate(&module).unwrap_or_else(|e| panic!("{name}: {}", e.emit_to_string(&source)));

        let fields = module.types.iter().find_map(|(_, kind)| match &kind.inner {
            naga::TypeInner::Struct { members, .. } if kind.name.as_deref() == Some("Params") => Some(members),
            _ => None,
        });
        let layout = fields.into_iter().flatten().map(|field| (field.name.clone().unwrap(), field.offset));
        assert!(layout.eq(descant_shaders::parameter_names(&source).into_iter().zip((0..).step_by(4))), "{name}");

        let globals = || module.global_variables.iter().map(|(_, global)| global);
        let shared = globals().filter(|global| global.space == naga::AddressSpace::WorkGroup);
        let shared_bytes: u32 =
            shared.map(|global| module.types[global.ty].inner.size(module.to_ctx()).next_multiple_of(16)).sum();
        assert!(
            shared_bytes as usize <= kernel.workgroup_bytes(),
            "{name} takes {shared_bytes} bytes of workgroup memory"
        );
        assert!(
            globals().filter(|global| matches!(global.space, naga::AddressSpace::Storage { .. })).count() <= 8,
            "{name}"
        );
        assert!(module.entry_points[0].workgroup_size.iter().product::<u32>() <= 256, "{name}");
    }
}
