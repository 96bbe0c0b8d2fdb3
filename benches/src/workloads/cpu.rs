//! Checks operations on the CPU, and only then times them. The reference would take hours at these sizes, so the
//! checks are identities that a wrong result breaks.

use descant_core::conv::check::{Case, Results};
use descant_core::conv::plan::Gather;
use descant_core::conv::{Algorithm, CpuConv, Parameters};
use descant_core::fft::{CpuFft, FftKind, FftSpec};
use descant_core::tensor::{TOLERANCE, Tensor, relative_error, zeros};

use crate::Result;
use crate::results::{Outcome, Row, mib};
use crate::timing::{Counts, Meter};

fn dot(a: &[f32], b: &[f32]) -> f64 {
    a.iter().zip(b).map(|(&a, &b)| f64::from(a) * f64::from(b)).sum()
}

/// A convolution is linear in its input and in its weight, so three inner products from three passes must be equal.
fn require_adjoint(case: &Case, results: &Results) -> Result<()> {
    let (parameters, gradients) = (case.values(), &results.gradients);
    let of_bias = parameters.bias.zip(gradients.bias.as_ref()).map_or(0.0, |(bias, gradient)| dot(bias, gradient));
    let (output, grad_output) = (&results.output, case.grad_output.values());
    let want = dot(output, grad_output) - of_bias;
    // The size of such a product of random operands.
    let scale = (dot(output, output) * dot(grad_output, grad_output) / output.len() as f64).sqrt();
    let products = [dot(case.input.values(), &results.grad_input), dot(parameters.weight, &gradients.weight)];
    match products.map(|got| (got - want).abs() / scale) {
        errors if errors.iter().all(|&error| error <= 10.0 * f64::from(TOLERANCE)) => Ok(()),
        [input, weight] => Err(format!("the gradients miss the output by {input:.1e} and {weight:.1e}").into()),
    }
}

/// The operands' bytes, and the multiplies of a direct method. The CPU's FFT plans do not count theirs.
fn forward_counts(case: &Case, algorithm: Algorithm) -> Counts {
    let gather = Gather::forward(&case.spec);
    let taps = gather.time.taps;
    let share = match algorithm {
        Algorithm::Direct => Some(1.0),
        Algorithm::Winograd => Some(((taps | 1) + 3) as f64 / (4 * taps) as f64),
        _ => None,
    };
    let floats = [&case.input, &case.parameters.weight, &case.grad_output].map(|tensor| tensor.values().len());
    Counts {
        bytes: 4.0 * floats.iter().sum::<usize>() as f64,
        multiplies: share.map(|share| share * gather.multiplies()),
    }
}

pub async fn conv(case: &Case, meter: &Meter) -> Result<Vec<Row>> {
    let mut conv = CpuConv::new(case.spec.clone())?;
    require_adjoint(case, &case.run(&mut conv)?)?;

    let (input, parameters, grad_output) = (case.input.values(), case.values(), case.grad_output.values());
    let fresh = || {
        let gradients: Parameters<Vec<f32>> = parameters.try_map(|values| zeros(values.len()))?;
        Result::Ok(Results { output: zeros(grad_output.len())?, grad_input: zeros(input.len())?, gradients })
    };
    meter.take_peak_mib(None);
    let forward = meter.time(async || Ok(conv.forward(input, parameters, &mut zeros(grad_output.len())?)?)).await?;
    let both = meter.time(async || Ok(case.run_into(&mut conv, &mut fresh()?)?)).await?;
    let (peak_mib, mut kept) = (meter.take_peak_mib(None), fresh()?);
    let reused_forward = meter.time(async || Ok(conv.forward(input, parameters, &mut kept.output)?)).await?;
    let reused_both = meter.time(async || Ok(case.run_into(&mut conv, &mut kept)?)).await?;

    let row = |peer, forward, both| Row {
        forward_backward: Some(Outcome::Timed(both)),
        algorithm: Some(format!("{:?}", conv.algorithm())),
        scratch_mib: Some(mib(conv.scratch_bytes() as u64)),
        ..Row::new(peer, Outcome::Timed(forward))
    };
    let forward = meter.with_shares(forward, forward_counts(case, conv.algorithm()), reused_forward.median_ms);
    Ok(vec![Row { peak_mib, ..row("descant", forward, both) }, row("descant_reuse", reused_forward, reused_both)])
}

pub async fn fft(spec: &FftSpec, input: &Tensor, meter: &Meter) -> Result<Vec<Row>> {
    let (mut fft, mut kept) = (CpuFft::new(spec.clone())?, Tensor::zeros(spec.output_shape())?);
    fft.run(input.values(), kept.values_mut())?;
    let (len, mut restored) = (spec.last_length(), zeros(input.values().len())?);
    CpuFft::new(FftSpec::new(FftKind::Irfft { len }, spec.output_shape(), 1)?)?.run(kept.values(), &mut restored)?;
    let error = relative_error(&std::mem::take(&mut restored), input.values());
    if error > TOLERANCE {
        return Err(format!("the inverse misses the signal by {error:.1e}").into());
    }

    meter.take_peak_mib(None);
    let reused = meter.time(async || Ok(fft.run(input.values(), kept.values_mut())?)).await?;
    let peak_mib = meter.take_peak_mib(None);
    let fresh =
        meter.time(async || Ok(fft.run(input.values(), Tensor::zeros(spec.output_shape())?.values_mut())?)).await?;
    let samples = input.values().len() as f64;
    let counts = Counts {
        bytes: 4.0 * (samples + kept.values().len() as f64),
        multiplies: Some(samples * (len as f64 / 2.0).log2()),
    };
    Ok(vec![
        Row { peak_mib, ..Row::new("descant", Outcome::Timed(meter.with_shares(fresh, counts, reused.median_ms))) },
        Row::new("descant_reuse", Outcome::Timed(reused)),
    ])
}

#[cfg(test)]
mod tests {
    use descant_core::conv::{ConvOptions, ConvSpec};

    use super::*;

    #[test]
    fn one_wrong_value_in_any_result_breaks_the_identity() {
        let case = Case::new(ConvSpec::new(&[2, 3, 500], &[4, 3, 9], &ConvOptions::new()).unwrap(), 0).unwrap();
        let right = case.reference();
        require_adjoint(&case, &right).unwrap();
        let faults: [fn(&mut Results); 4] = [
            |results| results.output[7] += 1.0,
            |results| results.grad_input[7] += 1.0,
            |results| results.gradients.weight[7] += 1.0,
            |results| results.output[7] = f32::NAN,
        ];
        for fault in faults {
            let mut wrong = right.clone();
            fault(&mut wrong);
            assert!(require_adjoint(&case, &wrong).is_err());
        }
    }
}
