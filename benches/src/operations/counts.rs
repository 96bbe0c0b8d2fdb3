//! What the GPU plans of the workloads multiply and move. These are counts, so any adapter gives them.

use descant::gpu::Context;
use descant_core::conv::check::Case;
use descant_core::conv::{Algorithm, ConvSpec};
use descant_core::tensor::Tensor;

use super::Workload;
use super::gpu::{Uploaded, checked_fft};
use crate::Result;

fn len(shape: &[usize]) -> f64 {
    shape.iter().product::<usize>() as f64
}

/// Prints a Markdown table of the forward passes. With `check`, each workload is first run and compared with the CPU.
pub fn counts(context: &Context, workloads: &[Workload], check: bool) -> Result<()> {
    if workloads.is_empty() {
        return Err("--only matches no convolution or FFT workload".into());
    }
    println!(
        "| Workload | Algorithm | Multiplies for each output | Plain sum | Bytes over the least | Lowered, bytes over the least |"
    );
    println!("|---|---|--:|--:|--:|--:|");
    for workload in workloads {
        let Some(spec) = workload.conv().transpose()? else {
            let spec = workload.fft()?;
            let (work, outputs) =
                (checked_fft(context, &spec, &Tensor::uniform(&workload.input, 1.0, 0)?)?.2, len(spec.output_shape()));
            let bytes = work.traffic_bytes() / (4.0 * (len(spec.input_shape()) + outputs));
            println!("| {} | | {:.0} | | {bytes:.2} | |", workload.name, work.multiplies() / outputs);
            continue;
        };
        let (outputs, mut case) = (len(spec.output_shape()), Case::new(spec.clone(), 0)?);
        let least = 4.0 * (len(spec.input_shape()) + len(spec.weight_shape()) + outputs);
        let mut count = |spec: ConvSpec, check: bool| {
            case.spec = spec;
            let mut uploaded = Uploaded::new(context, &case)?;
            let forward = if check { uploaded.check(&case)? } else { uploaded.bind(false)?.0 }.remove(0);
            Result::Ok((uploaded.conv.algorithm(), forward.multiplies() / outputs, forward.traffic_bytes() / least))
        };
        let (algorithm, multiplies, bytes) = count(spec.clone(), check)?;
        let lowered = spec.harmonics().map(|_| count(spec.with_algorithm(Algorithm::Lowered), false));
        let lowered = lowered
            .map_or(String::new(), |counted| counted.map_or("refused".into(), |(_, _, bytes)| format!("{bytes:.2}")));
        println!(
            "| {} | {algorithm:?} | {multiplies:.0} | {} | {bytes:.2} | {lowered} |",
            workload.name,
            len(&spec.weight_shape()[1..])
        );
    }
    Ok(())
}
