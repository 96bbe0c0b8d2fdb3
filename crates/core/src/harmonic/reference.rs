//! `lower`, `shift` and their adjoint, straight from their formulas, in `f64`.

use super::{Harmonics, LowerSpec, Scale};

/// Every `(lowered index, plain index, weight)` for which the first reads the second.
fn for_each_read(spec: &LowerSpec, mix: Option<&[f32]>, mut visit: impl FnMut(usize, usize, f64)) {
    let LowerSpec { planes, bins, steps, count, harmonics, .. } = *spec;
    for (anchor, index) in harmonics.each_anchor().zip(0..) {
        let share = mix.map_or(1.0, |mix: &[f32]| f64::from(mix[index]));
        for (slot, bin) in (0..count).flat_map(|slot| (0..bins).map(move |bin| (slot, bin))) {
            let place = position(&harmonics, (slot + 1) as f64 / anchor as f64, bin as f64);
            for row in [place.floor(), place.floor() + 1.0].into_iter().filter(|row| (0.0..bins as f64).contains(row)) {
                for (plane, step) in (0..planes).flat_map(|plane| (0..steps).map(move |step| (plane, step))) {
                    let lowered = ((plane * count + slot) * bins + bin) * steps + step;
                    visit(lowered, (plane * bins + row as usize) * steps + step, share * (1.0 - (place - row).abs()));
                }
            }
        }
    }
}

fn position(harmonics: &Harmonics, ratio: f64, bin: f64) -> f64 {
    match harmonics.scale {
        Scale::Linear => ratio * bin,
        Scale::Log { bins_per_octave } => bin + bins_per_octave * ratio.log2(),
    }
}

/// The lowered tensor.
pub fn lower(spec: &LowerSpec, input: &[f32], mix: Option<&[f32]>) -> Vec<f32> {
    let mut output = vec![0.0; input.len() * spec.count];
    for_each_read(spec, mix, |lowered, plain, weight| output[lowered] += weight * f64::from(input[plain]));
    output.into_iter().map(|value| value as f32).collect()
}

/// The gradient of the input, from that of the lowered tensor.
pub fn adjoint(spec: &LowerSpec, grad_output: &[f32], mix: Option<&[f32]>) -> Vec<f32> {
    let mut grad_input = vec![0.0; grad_output.len() / spec.count];
    for_each_read(spec, mix, |lowered, plain, weight| grad_input[plain] += weight * f64::from(grad_output[lowered]));
    grad_input.into_iter().map(|value| value as f32).collect()
}
