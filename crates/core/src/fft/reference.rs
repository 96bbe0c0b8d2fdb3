//! The transforms as plain sums in `f64`, to test the fast paths against.

use std::f64::consts::TAU;

use num_complex::Complex64;

use super::{FftKind, FftSpec};

/// The transform of `input`, which has the spec's input shape.
pub fn fft(spec: &FftSpec, input: &[f32]) -> Vec<f32> {
    let (len, bins) = (spec.last_length(), spec.bins());
    let sign = if spec.kind().is_inverse() { 1.0 } else { -1.0 };
    let mut values: Vec<Complex64> = if spec.kind() == FftKind::Rfft {
        let real: Vec<Complex64> = input.iter().map(|&value| f64::from(value).into()).collect();
        dft(&real, len, 1, sign).chunks(len).flat_map(|line| &line[..bins]).copied().collect()
    } else {
        input.chunks_exact(2).map(|pair| Complex64::new(pair[0].into(), pair[1].into())).collect()
    };
    for (length, stride) in spec.outer_axes() {
        values = dft(&values, length, stride, sign);
    }
    let scaled = |value: f64| (value * spec.scale()) as f32;
    match spec.kind() {
        FftKind::Fft | FftKind::Ifft => values = dft(&values, len, 1, sign),
        FftKind::Rfft => {}
        FftKind::Irfft { .. } => {
            let bin = |line: &[Complex64], bin: usize| if bin < bins { line[bin] } else { line[len - bin].conj() };
            let whole: Vec<_> = values.chunks_exact(bins).flat_map(|line| (0..len).map(|at| bin(line, at))).collect();
            return dft(&whole, len, 1, sign).iter().map(|value| scaled(value.re)).collect();
        }
    }
    values.iter().flat_map(|value| [scaled(value.re), scaled(value.im)]).collect()
}

/// Transforms the axis that has this `length` and `stride`.
fn dft(values: &[Complex64], length: usize, stride: usize, sign: f64) -> Vec<Complex64> {
    let turns: Vec<_> = (0..length).map(|step| Complex64::cis(sign * TAU * step as f64 / length as f64)).collect();
    let sum = |at: usize| {
        let bin = at / stride % length;
        let line = values[at - bin * stride..].iter().step_by(stride).take(length);
        line.zip(0u64..).map(|(value, point)| value * turns[(point * bin as u64 % length as u64) as usize]).sum()
    };
    (0..values.len()).map(sum).collect()
}
