//! Runs a golden problem on a GPU.

use descant_core::conv::check::Case;
use descant_core::tensor::Tensor;
use descant_gpu::conv::GpuConv;
use descant_gpu::fft::{GpuFft, GpuStft};
use descant_gpu::harmonic::GpuLower;
use descant_gpu::{Context, GpuTensor, Result};
use pollster::block_on;

use super::problem::Problem;

/// Values so large that one left unwritten shows. A GPU promises nothing about NaN.
fn poisoned(context: &Context, shape: &[usize]) -> Result<GpuTensor> {
    let mut tensor = Tensor::zeros(shape)?;
    tensor.values_mut().fill(1e30);
    upload(context, &tensor)
}

fn upload(context: &Context, tensor: &Tensor) -> Result<GpuTensor> {
    block_on(GpuTensor::upload(context, tensor))
}

/// The results, in the order of [`Problem::result_names`].
pub async fn run(context: &Context, problem: &Problem) -> Result<Vec<Tensor>> {
    let results = match problem {
        Problem::Conv(case) => convolve(context, case).await?,
        Problem::Lower { spec, input, grad_output } => {
            let lower = GpuLower::new(context, spec.clone()).await?;
            let (output, grad_input) = (poisoned(context, &spec.output_shape)?, poisoned(context, &spec.input_shape)?);
            lower.forward(&upload(context, input)?, None, &output).await?.submit().await?;
            lower.adjoint(&upload(context, grad_output)?, None, &grad_input).await?.submit().await?;
            vec![output, grad_input]
        }
        Problem::Fft(spec, input) => {
            let (fft, output) = (GpuFft::new(context, spec.clone()).await?, poisoned(context, spec.output_shape())?);
            fft.bind(&upload(context, input)?, &output).await?.submit().await?;
            vec![output]
        }
        Problem::Stft(spec, input) => {
            let (stft, output) = (GpuStft::new(context, spec.clone()).await?, poisoned(context, spec.output_shape())?);
            stft.bind(&upload(context, input)?, &output).await?.submit().await?;
            vec![output]
        }
    };
    results.iter().map(|result| block_on(result.download())).collect()
}

async fn convolve(context: &Context, case: &Case) -> Result<Vec<GpuTensor>> {
    let mut conv = GpuConv::new(context, case.spec.clone()).await?;
    let (input, grad_output) = (upload(context, &case.input)?, upload(context, &case.grad_output)?);
    let parameters = case.parameters.as_ref().try_map(|tensor| upload(context, tensor))?;
    let (output, grad_input) = (poisoned(context, case.spec.output_shape())?, poisoned(context, input.shape())?);
    let gradients = parameters.as_ref().try_map(|tensor| poisoned(context, tensor.shape()))?;
    conv.forward(&input, parameters.as_ref(), &output).await?.submit().await?;
    conv.input_gradient(&grad_output, parameters.as_ref(), &grad_input).await?.submit().await?;
    conv.parameter_gradients(&input, &grad_output, parameters.as_ref(), gradients.as_ref()).await?.submit().await?;
    Ok([output, grad_input].into_iter().chain(gradients).collect())
}
