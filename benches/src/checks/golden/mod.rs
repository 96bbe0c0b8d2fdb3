//! Checks a device against golden files, whose format is in `tests/golden/README.md`.

mod cpu;
mod file;
pub(crate) mod gpu;
mod problem;

use descant_core::Error;
use descant_core::conv::{Algorithm, ConvSpec};
use descant_core::tensor::{TOLERANCE, Tensor, relative_error};
use descant_gpu::{Context, GpuError};

use self::file::{GoldenFile, Tensors};
use self::problem::Problem;
use crate::Result;

pub(super) fn op(bytes: &[u8]) -> Result<String> {
    Ok(GoldenFile::read(bytes)?.op)
}

/// Runs one golden file through every algorithm that applies, and gives the worst error of each as text.
pub async fn verify(bytes: &[u8], gpu: Option<&Context>) -> Result<String> {
    let GoldenFile { op, params, mut inputs, wanted } = GoldenFile::read(bytes)?;
    let mut problem = Problem::new(&op, params, &mut inputs)?;
    let check = async |problem: &Problem| {
        let results = match gpu {
            Some(context) => gpu::run(context, problem).await?,
            None => cpu::run(problem)?,
        };
        compare(&problem.result_names().zip(results).collect(), &wanted)
    };
    let Problem::Conv(case) = &problem else {
        return Ok(format!("{:.1e}", check(&problem).await?));
    };
    let (spec, mut errors, mut passed) = (case.spec.clone(), Vec::new(), true);
    for algorithm in Algorithm::ALL {
        if let Problem::Conv(case) = &mut problem {
            case.spec = spec.with_algorithm(algorithm);
        }
        match check(&problem).await {
            Ok(error) => errors.push(format!("{algorithm:?} {error:.1e}")),
            Err(refusal) if may_be_refused(&spec, algorithm) && names_the_algorithm(refusal.as_ref()) => {}
            Err(lost) if matches!(lost.downcast_ref(), Some(GpuError::Lost(_))) => return Err(lost),
            Err(cause) => {
                passed = false;
                errors.push(format!("{algorithm:?}: {cause}"));
            }
        }
    }
    if passed { Ok(errors.join(", ")) } else { Err(errors.join("; ").into()) }
}

fn may_be_refused(spec: &ConvSpec, algorithm: Algorithm) -> bool {
    algorithm == Algorithm::Winograd || (algorithm == Algorithm::Lowered && spec.harmonics().is_none())
}

fn names_the_algorithm(error: &(dyn std::error::Error + 'static)) -> bool {
    let input = match error.downcast_ref() {
        Some(GpuError::Input(input)) => Some(input),
        _ => error.downcast_ref(),
    };
    matches!(input, Some(Error::Parameter { name: "algorithm", .. }))
}

/// The worst error, if every tensor is within the tolerance.
fn compare(got: &Tensors, wanted: &Tensors) -> Result<f32> {
    if !got.keys().eq(wanted.keys()) {
        return Err(format!("the file expects {:?}, but the operator gives {:?}", wanted.keys(), got.keys()).into());
    }
    got.iter().zip(wanted.values()).try_fold(0.0, |worst: f32, ((name, got), want)| {
        Ok(worst.max(compare_one(got, want).map_err(|cause| format!("{name} {cause}"))?))
    })
}

fn compare_one(got: &Tensor, want: &Tensor) -> std::result::Result<f32, String> {
    if got.shape() != want.shape() {
        return Err(format!("has the shape {:?}, not {:?}", want.shape(), got.shape()));
    }
    if !want.values().iter().all(|value| value.is_finite()) {
        return Err("is not finite".into());
    }
    let error = relative_error(got.values(), want.values());
    if error <= TOLERANCE { Ok(error) } else { Err(format!("is missed by {error:.1e}")) }
}
