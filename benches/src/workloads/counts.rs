//! What the GPU plans of the workloads multiply and move. These are counts, so any adapter gives them.

use descant::Model;
use descant::gpu::Context;
use descant::gpu::conv::GpuConv;
use descant::gpu::neural::GpuNetwork;
use descant_core::conv::check::Case;
use descant_core::conv::{Algorithm, ConvSpec};
use descant_core::tensor::Tensor;

use super::Operation;
use super::gpu::{Uploaded, checked_fft};
use crate::Result;

/// The name by which `--only` asks for the salience network.
const NETWORK: &str = "network";

fn len(shape: &[usize]) -> f64 {
    shape.iter().product::<usize>() as f64
}

/// Gives each `line` of a Markdown table of the forward passes of the workloads that `only` accepts. With `check`,
/// each is first run and compared with the CPU.
pub async fn counts(
    context: &Context,
    only: impl Fn(&str) -> bool,
    check: bool,
    mut line: impl FnMut(&str),
) -> Result<()> {
    let operations: Vec<_> = Operation::all().into_iter().filter(|operation| only(&operation.name)).collect();
    if operations.is_empty() && !only(NETWORK) {
        return Err("--only matches no convolution or FFT workload".into());
    }
    if only(NETWORK) {
        let frames = 4096;
        let (dispatches, bytes) = GpuNetwork::new(context, &Model::built_in()).await?.counts(frames);
        let megabytes = bytes / 1e6;
        line(&format!(
            "On {frames} frames, the salience network takes {dispatches} dispatches and {megabytes:.3} MB a frame.\n"
        ));
    }
    line(
        "| Workload | Algorithm | Multiplies for each output | Under Direct | Plain sum | Bytes over the least | Lowered, bytes over the least |",
    );
    line("|---|---|--:|--:|--:|--:|--:|");
    for operation in operations {
        let name = &operation.name;
        let Some(spec) = operation.conv().transpose()? else {
            let (spec, input) = (operation.fft()?, Tensor::uniform(&operation.input, 1.0, 0)?);
            let (work, outputs) = (checked_fft(context, &spec, &input).await?.2, len(spec.output_shape()));
            let bytes = work.traffic_bytes() / (4.0 * (len(spec.input_shape()) + outputs));
            line(&format!("| {name} | | {:.0} | | | {bytes:.2} | |", work.multiplies() / outputs));
            continue;
        };
        let (outputs, case) = (len(spec.output_shape()), Case::new(spec.clone(), 0)?);
        let least = 4.0 * (len(spec.input_shape()) + len(spec.weight_shape()) + outputs);
        let uploaded = Uploaded::new(context, &case).await?;
        let count = async |spec: ConvSpec, check: bool| {
            let mut conv = GpuConv::new(context, spec).await?;
            if check {
                uploaded.check(&mut conv, &case).await?;
            }
            let forward = uploaded.bind(&mut conv, false).await?.0.remove(0);
            Result::Ok((conv.algorithm(), forward.multiplies() / outputs, forward.traffic_bytes() / least))
        };
        let (algorithm, multiplies, bytes) = count(spec.clone(), check).await?;
        let (mut direct, mut lowered) = (String::new(), String::new());
        if spec.harmonics().is_some() {
            direct = format!("{:.0}", count(spec.with_algorithm(Algorithm::Direct), check).await?.1);
            let counted = count(spec.with_algorithm(Algorithm::Lowered), false).await;
            lowered = counted.map_or("refused".into(), |(_, _, bytes)| format!("{bytes:.2}"));
        }
        let plain = len(&spec.weight_shape()[1..]);
        line(&format!("| {name} | {algorithm:?} | {multiplies:.0} | {direct} | {plain} | {bytes:.2} | {lowered} |"));
    }
    Ok(())
}
