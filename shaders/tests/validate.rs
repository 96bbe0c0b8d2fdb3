//! Every kernel is valid WGSL and fits WebGPU's default limits, with no device needed.

use descant_shaders::Kernel;
use naga::valid::{Capabilities, ValidationFlags, Validator};

#[test]
fn kernels_are_valid_and_within_default_limits() {
    for kernel in Kernel::samples() {
        let (name, source) = (kernel.name(), kernel.source());
        let module =
            naga::front::wgsl::parse_str(&source).unwrap_or_else(|e| panic!("{name}: {}", e.emit_to_string(&source)));
        let mut validator = Validator::new(ValidationFlags::all(), Capabilities::empty());
        validator.validate(&module).unwrap_or_else(|e| panic!("{name}: {}", e.emit_to_string(&source)));

        let fields = module.types.iter().find_map(|(_, kind)| match &kind.inner {
            naga::TypeInner::Struct { members, .. } if kind.name.as_deref() == Some("Params") => Some(members),
            _ => None,
        });
        let layout = fields.unwrap().iter().map(|field| (field.name.clone().unwrap(), field.offset));
        assert!(layout.eq(descant_shaders::parameter_names(&source).into_iter().zip((0..).step_by(4))), "{name}");

        let globals = || module.global_variables.iter().map(|(_, global)| global);
        let shared = globals().filter(|global| global.space == naga::AddressSpace::WorkGroup);
        let shared_bytes: u32 =
            shared.map(|global| module.types[global.ty].inner.size(module.to_ctx()).next_multiple_of(16)).sum();
        assert!(shared_bytes <= 16_384, "{name} takes {shared_bytes} bytes of workgroup memory");
        assert!(
            globals().filter(|global| matches!(global.space, naga::AddressSpace::Storage { .. })).count() <= 8,
            "{name}"
        );
        assert!(module.entry_points[0].workgroup_size.iter().product::<u32>() <= 256, "{name}");
    }
}
