//! Translates each sample kernel to every target that it declares, and writes the results to a folder for other
//! compilers to judge. Only kernels for browsers are also written as WGSL.

use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};

use descant_shaders::Kernel;
use naga::back::{hlsl, msl, spv};
use naga::valid::{Capabilities, ValidationFlags, Validator};

fn translate(kernel: &Kernel, stem: &Path) -> Result<(), Box<dyn Error>> {
    let (source, subgroups) = (kernel.source(), kernel.needs_subgroups());
    let module = naga::front::wgsl::parse_str(&source)?;
    let capabilities = if subgroups { Capabilities::SUBGROUP } else { Capabilities::empty() };
    let info = Validator::new(ValidationFlags::all(), capabilities).validate(&module)?;

    let options = spv::Options { lang_version: if subgroups { (1, 3) } else { (1, 0) }, ..Default::default() };
    let words = spv::write_vec(&module, &info, &options, None)?;
    fs::write(stem.with_extension("spv"), words.into_iter().flat_map(u32::to_le_bytes).collect::<Vec<_>>())?;

    let options = msl::Options { lang_version: (2, 2), ..Default::default() };
    let (text, translation) = msl::write_string(&module, &info, &options, &Default::default())?;
    translation.entry_point_names.into_iter().try_for_each(|name| name.map(drop))?;
    fs::write(stem.with_extension("metal"), text)?;

    let options = hlsl::Options {
        shader_model: if subgroups { hlsl::ShaderModel::V6_0 } else { hlsl::ShaderModel::V5_1 },
        // As in wgpu, a constant buffer holds the number of workgroups.
        special_constants_binding: Some(hlsl::BindTarget { space: 1, ..Default::default() }),
        zero_initialize_workgroup_memory: false,
        ..Default::default()
    };
    let mut text = String::new();
    let reflection = hlsl::Writer::new(&mut text, &options, &Default::default()).write(&module, &info, None)?;
    reflection.entry_point_names.into_iter().try_for_each(|name| name.map(drop))?;
    fs::write(stem.with_extension("hlsl"), text)?;

    if !subgroups {
        fs::write(stem.with_extension("wgsl"), source)?;
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let folder = PathBuf::from(std::env::args_os().nth(1).ok_or("name a folder to write to")?);
    fs::create_dir_all(&folder)?;
    let kernels = Kernel::samples();
    for (number, kernel) in kernels.iter().enumerate() {
        let stem = format!("{number:03}_{}", kernel.name().replace('/', "_"));
        translate(kernel, &folder.join(&stem)).map_err(|error| format!("{stem}: {error}"))?;
    }
    println!("{} kernels translate to SPIR-V, MSL and HLSL", kernels.len());
    Ok(())
}
