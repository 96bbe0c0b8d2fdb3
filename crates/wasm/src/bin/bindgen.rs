//! `bindgen MODULE.wasm DIR`: wasm-bindgen for the web. Built from our lock file, its version is always the library's.

use std::error::Error;

/// RustFFT links its scalar transforms beside the SIMD ones, and never picks them for `f32`. The linker cannot tell,
/// and they are a tenth of the download.
const UNREACHABLE: [&str; 3] =
    ["rustfft::plan::FftPlannerScalar<", "rustfft::algorithm::butterflies::", "rustfft::algorithm::radix"];

fn main() -> Result<(), Box<dyn Error>> {
    let [_, module, folder] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: bindgen MODULE.wasm DIR".into());
    };
    let mut bindgen = wasm_bindgen_cli_support::Bindgen::new();
    bindgen.input_path(module).out_name("bindings").web(true)?;
    bindgen.typescript(true).ts_typed_array_buffers(true).omit_default_module_path(false);
    let mut output = bindgen.generate_output()?;
    for function in output.wasm_mut().funcs.iter_mut() {
        let name = function.name.as_deref().unwrap_or_default().trim_start_matches('<');
        // The scalar planner's constructor may share its code with others, and is tiny.
        if UNREACHABLE.iter().any(|prefix| name.starts_with(prefix)) && !name.contains("::new::") {
            let mut body = function.kind.unwrap_local_mut().builder_mut().func_body();
            body.instrs_mut().clear();
            body.unreachable();
        }
    }
    Ok(output.emit(folder)?)
}
