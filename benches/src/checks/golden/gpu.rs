//! Runs a golden problem on a GPU.

use descant_core::conv::Parameters;
use descant_core::conv::check::Case;
use descant_core::tensor::Tensor;
use descant_gpu::conv::GpuConv;
use descant_gpu::fft::{GpuFft, GpuStft};
use descant_gpu::harmonic::GpuLower;
use descant_gpu::{Context, GpuTensor, Result};

use super::problem::Problem;

/// Values so large that one left unwritten shows. A GPU promises nothing about NaN.
async fn poisoned(context: &Context, shape: &[usize]) -> Result<GpuTensor> {
    let mut tensor = Tensor::zeros(shape)?;
    tensor.values_mut().fill(1e30);
    upload(context, &tensor).await
}

async fn upload(context: &Context, tensor: &Tensor) -> Result<GpuTensor> {
    GpuTensor::upload(context, tensor).await
}

/// [`Parameters::try_map`] for a conversion that waits.
pub async fn for_each<T, U>(
    parameters: Parameters<&T>,
    convert: impl AsyncFn(&T) -> Result<U>,
) -> Result<Parameters<U>> {
    let optional = async |value: Option<&T>| match value {
        Some(value) => convert(value).await.map(Some),
        None => Ok(None),
    };
    let Parameters { weight, bias, mix } = parameters;
    Ok(Parameters { weight: convert(weight).await?, bias: optional(bias).await?, mix: optional(mix).await? })
}

/// The results, in the order of [`Problem::result_names`].
pub(super) async fn run(context: &Context, problem: &Problem) -> Result<Vec<Tensor>> {
    let results = match problem {
        Problem::Conv(case) => convolve(context, case).await?,
        Problem::Lower { spec, input, grad_output } => {
            let lower = GpuLower::new(context, spec.clone()).await?;
            let (output, grad_input) =
                (poisoned(context, &spec.output_shape).await?, poisoned(context, &spec.input_shape).await?);
            lower.forward(&upload(context, input).await?, None, &output).await?.submit().await?;
            lower.adjoint(&upload(context, grad_output).await?, None, &grad_input).await?.submit().await?;
            vec![output, grad_input]
        }
        Problem::Fft(spec, input) => {
            let (fft, output) =
                (GpuFft::new(context, spec.clone()).await?, poisoned(context, spec.output_shape()).await?);
            fft.bind(&upload(context, input).await?, &output).await?.submit().await?;
            vec![output]
        }
        Problem::Stft(spec, input) => {
            let (stft, output) =
                (GpuStft::new(context, spec.clone()).await?, poisoned(context, spec.output_shape()).await?);
            stft.bind(&upload(context, input).await?, &output).await?.submit().await?;
            vec![output]
        }
    };
    let mut downloaded = Vec::new();
    for result in results {
        downloaded.push(result.download().await?);
    }
    Ok(downloaded)
}

async fn convolve(context: &Context, case: &Case) -> Result<Vec<GpuTensor>> {
    let mut conv = GpuConv::new(context, case.spec.clone()).await?;
    let (input, grad_output) = (upload(context, &case.input).await?, upload(context, &case.grad_output).await?);
    let parameters = for_each(case.parameters.as_ref(), async |tensor: &Tensor| upload(context, tensor).await).await?;
    let (output, grad_input) =
        (poisoned(context, case.spec.output_shape()).await?, poisoned(context, input.shape()).await?);
    let gradients =
        for_each(parameters.as_ref(), async |tensor: &GpuTensor| poisoned(context, tensor.shape()).await).await?;
    conv.forward(&input, parameters.as_ref(), &output).await?.submit().await?;
    conv.input_gradient(&grad_output, parameters.as_ref(), &grad_input).await?.submit().await?;
    conv.parameter_gradients(&input, &grad_output, parameters.as_ref(), gradients.as_ref()).await?.submit().await?;
    Ok([output, grad_input].into_iter().chain(gradients).collect())
}
