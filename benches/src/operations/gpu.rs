//! Checks operations on a GPU against the CPU, and only then times them.

use descant::gpu::conv::GpuConv;
use descant::gpu::fft::GpuFft;
use descant::gpu::{Context, GpuTensor, Work};
use descant_core::conv::check::{Case, Results};
use descant_core::conv::{CpuConv, Parameters};
use descant_core::fft::{CpuFft, FftSpec};
use descant_core::tensor::{TOLERANCE, Tensor, relative_error};
use pollster::block_on;

use crate::Result;
use crate::report::Row;
use crate::timing::{Timing, time};

const QUEUED_CALLS: usize = 100;
const QUEUED_BELOW_MS: f64 = 1.0;

/// Times single calls with a wait after each and, if they are short, many calls for each wait.
fn time_queued(context: &Context, mut call: impl FnMut() -> Result<()>) -> Result<Timing> {
    let mut calls = |count: usize| (0..count).try_for_each(|_| call()).and_then(|()| Ok(block_on(context.finish())?));
    let single = time(|| calls(1))?;
    let queued = (single.median_ms < QUEUED_BELOW_MS).then(|| time(|| calls(QUEUED_CALLS))).transpose()?;
    Ok(Timing { queued_ms: queued.map(|queued| queued.median_ms / QUEUED_CALLS as f64), ..single })
}

fn submit(works: &[Work]) -> Result<()> {
    Ok(works.iter().try_for_each(|work| block_on(work.submit()))?)
}

fn require_close(error: f32) -> Result<()> {
    // Either device may be off by the tolerance.
    if error <= 2.0 * TOLERANCE {
        Ok(())
    } else {
        Err(format!("the result differs from the CPU's by {error:e}").into())
    }
}

/// A convolution with its operands on the device.
pub struct Uploaded {
    pub conv: GpuConv,
    input: GpuTensor,
    parameters: Parameters<GpuTensor>,
    grad_output: GpuTensor,
}

/// The output, then the gradients of the input and the parameters.
type Outputs = (GpuTensor, Option<(GpuTensor, Parameters<GpuTensor>)>);

impl Uploaded {
    pub fn new(context: &Context, case: &Case) -> Result<Self> {
        let upload = |tensor: &Tensor| block_on(GpuTensor::upload(context, tensor));
        let (conv, parameters) =
            (block_on(GpuConv::new(context, case.spec.clone()))?, case.parameters.as_ref().try_map(upload)?);
        Ok(Self { conv, input: upload(&case.input)?, parameters, grad_output: upload(&case.grad_output)? })
    }

    /// Makes new result tensors, and binds the passes to them.
    pub fn bind(&mut self, backward: bool) -> Result<(Vec<Work>, Outputs)> {
        let Self { conv, input, parameters, grad_output } = self;
        let like = |tensor: &GpuTensor| block_on(GpuTensor::empty(tensor.context(), tensor.shape()));
        let (output, parameters) = (like(grad_output)?, parameters.as_ref());
        let mut works = vec![block_on(conv.forward(input, parameters, &output))?];
        if !backward {
            return Ok((works, (output, None)));
        }
        let (grad_input, gradients) = (like(input)?, parameters.try_map(like)?);
        works.push(block_on(conv.input_gradient(grad_output, parameters, &grad_input))?);
        works.push(block_on(conv.parameter_gradients(input, grad_output, parameters, gradients.as_ref()))?);
        Ok((works, (output, Some((grad_input, gradients)))))
    }

    /// Runs every pass, and fails unless the results are the CPU's.
    pub fn check(&mut self, case: &Case) -> Result<Vec<Work>> {
        let (works, (output, backward)) = self.bind(true)?;
        submit(&works)?;
        let download = |tensor: GpuTensor| block_on(tensor.download()).map(Tensor::into_values);
        let (grad_input, gradients) = backward.ok_or("no gradients were bound")?;
        let got = Results {
            output: download(output)?,
            grad_input: download(grad_input)?,
            gradients: gradients.try_map(download)?,
        };
        require_close(got.error(&case.run(&mut CpuConv::new(case.spec.clone())?)?))?;
        Ok(works)
    }
}

pub fn conv(context: &Context, case: &Case) -> Result<Vec<Row>> {
    let mut uploaded = Uploaded::new(context, case)?;
    let works = uploaded.check(case)?;
    let algorithm = Some(format!("{:?}", uploaded.conv.algorithm()));
    let scratch_mib = works.iter().map(Work::scratch_bytes).max().map(|bytes| bytes as f64 / f64::from(1 << 20));
    let row = |peer, [forward, both]: [Result<Timing>; 2]| {
        Result::Ok(Row {
            forward_backward: Some(both?),
            algorithm: algorithm.clone(),
            scratch_mib,
            ..Row::new(peer, forward?)
        })
    };
    let reused = row("descant_reuse", [&works[..1], &works].map(|works| time_queued(context, || submit(works))))?;
    drop(works);
    Ok(vec![
        row("descant", [false, true].map(|backward| time_queued(context, || submit(&uploaded.bind(backward)?.0))))?,
        reused,
    ])
}

/// Returns the plan, its input, and work whose result is the CPU's.
pub fn checked_fft(context: &Context, spec: &FftSpec, input: &Tensor) -> Result<(GpuFft, GpuTensor, Work)> {
    let (fft, uploaded) = (block_on(GpuFft::new(context, spec.clone()))?, block_on(GpuTensor::upload(context, input))?);
    let (output, mut want) =
        (block_on(GpuTensor::empty(context, spec.output_shape()))?, Tensor::zeros(spec.output_shape())?);
    let work = block_on(fft.bind(&uploaded, &output))?;
    block_on(work.submit())?;
    CpuFft::new(spec.clone())?.run(input.values(), want.values_mut())?;
    require_close(relative_error(block_on(output.download())?.values(), want.values()))?;
    Ok((fft, uploaded, work))
}

pub fn fft(context: &Context, spec: &FftSpec, input: &Tensor) -> Result<Vec<Row>> {
    let (fft, input, work) = checked_fft(context, spec, input)?;
    let fresh = async || fft.bind(&input, &GpuTensor::empty(context, spec.output_shape()).await?).await?.submit().await;
    Ok(vec![
        Row::new("descant", time_queued(context, || Ok(block_on(fresh())?))?),
        Row::new("descant_reuse", time_queued(context, || Ok(block_on(work.submit())?))?),
    ])
}
