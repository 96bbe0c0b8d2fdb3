//! Times operations on the CPU.

use descant_core::conv::check::Case;
use descant_core::conv::{CpuConv, Parameters};
use descant_core::fft::{CpuFft, FftSpec};
use descant_core::tensor::{Tensor, zeros};

use crate::Result;
use crate::report::Row;
use crate::timing::time;

pub fn conv(case: &Case) -> Result<Vec<Row>> {
    let mut conv = CpuConv::new(case.spec.clone())?;
    let algorithm = Some(format!("{:?}", conv.algorithm()));
    let (input, parameters, grad_output) = (case.input.values(), case.values(), case.grad_output.values());
    let forward = |conv: &mut CpuConv, output: &mut Vec<f32>| Ok(conv.forward(input, parameters, output)?);
    let both = |conv: &mut CpuConv,
                (output, grad_input, gradients): &mut (Vec<f32>, Vec<f32>, Parameters<Vec<f32>>)| {
        forward(conv, output)?;
        conv.input_gradient(grad_output, parameters, grad_input)?;
        Ok(conv.parameter_gradients(input, grad_output, parameters, gradients.as_mut().map(Vec::as_mut_slice))?)
    };
    let results = || {
        Result::Ok((zeros(grad_output.len())?, zeros(input.len())?, parameters.try_map(|values| zeros(values.len()))?))
    };
    let fresh = Row {
        algorithm: algorithm.clone(),
        forward_backward: Some(time(|| both(&mut conv, &mut results()?))?),
        ..Row::new("descant", time(|| forward(&mut conv, &mut zeros(grad_output.len())?))?)
    };
    let mut kept = results()?;
    let reused = Row {
        algorithm,
        forward_backward: Some(time(|| both(&mut conv, &mut kept))?),
        ..Row::new("descant_reuse", time(|| forward(&mut conv, &mut kept.0))?)
    };
    let scratch_mib = Some(conv.scratch_bytes() as f64 / f64::from(1 << 20));
    Ok(vec![Row { scratch_mib, ..fresh }, Row { scratch_mib, ..reused }])
}

pub fn fft(spec: &FftSpec, input: &Tensor) -> Result<Vec<Row>> {
    let (mut fft, mut kept) = (CpuFft::new(spec.clone())?, Tensor::zeros(spec.output_shape())?);
    Ok(vec![
        Row::new("descant", time(|| Ok(fft.run(input.values(), Tensor::zeros(spec.output_shape())?.values_mut())?))?),
        Row::new("descant_reuse", time(|| Ok(fft.run(input.values(), kept.values_mut())?))?),
    ])
}
