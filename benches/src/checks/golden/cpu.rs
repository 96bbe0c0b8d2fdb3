//! Runs a golden problem on the CPU.

use descant_core::Result;
use descant_core::conv::CpuConv;
use descant_core::fft::CpuFft;
use descant_core::harmonic::CpuLower;
use descant_core::stft::CpuStft;
use descant_core::tensor::Tensor;

use super::problem::Problem;

/// A result that starts as NaN, so that a value left unwritten shows.
fn written(shape: &[usize], write: impl FnOnce(&mut [f32]) -> Result<()>) -> Result<Tensor> {
    let mut tensor = Tensor::zeros(shape)?;
    tensor.values_mut().fill(f32::NAN);
    write(tensor.values_mut())?;
    Ok(tensor)
}

/// The results, in the order of [`Problem::result_names`].
pub fn run(problem: &Problem) -> Result<Vec<Tensor>> {
    match problem {
        Problem::Conv(case) => {
            let results = case.run(&mut CpuConv::new(case.spec.clone())?)?;
            let shapes = [case.spec.output_shape(), case.spec.input_shape()];
            let shapes = shapes.into_iter().chain(case.parameters.as_ref().map(Tensor::shape));
            let values = [results.output, results.grad_input].into_iter().chain(results.gradients);
            shapes.zip(values).map(|(shape, values)| Tensor::new(shape, values)).collect()
        }
        Problem::Lower { spec, input, grad_output } => {
            let lower = CpuLower::new(spec.clone());
            Ok(vec![
                written(&spec.output_shape, |output| lower.forward(input.values(), None, output))?,
                written(&spec.input_shape, |grad_input| lower.adjoint(grad_output.values(), None, grad_input))?,
            ])
        }
        Problem::Fft(spec, input) => {
            Ok(vec![written(spec.output_shape(), |output| CpuFft::new(spec.clone())?.run(input.values(), output))?])
        }
        Problem::Stft(spec, input) => {
            Ok(vec![written(spec.output_shape(), |output| CpuStft::new(spec.clone())?.run(input.values(), output))?])
        }
    }
}
