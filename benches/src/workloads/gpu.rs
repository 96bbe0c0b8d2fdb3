//! Checks operations on a GPU against the CPU, and only then times them.

use descant::gpu::conv::GpuConv;
use descant::gpu::fft::GpuFft;
use descant::gpu::{Context, GpuTensor, Work};
use descant_core::conv::check::{Case, Results};
use descant_core::conv::{CpuConv, Parameters};
use descant_core::fft::{CpuFft, FftSpec};
use descant_core::tensor::{TOLERANCE, Tensor, relative_error};

use crate::Result;
use crate::checks::golden::gpu::for_each;
use crate::results::{Outcome, Row, Timing, mib};
use crate::timing::{Counts, Meter, clocked};

const QUEUED_CALLS: usize = 100;
const QUEUED_BELOW_MS: f64 = 1.0;

/// Times single calls with a wait after each and, if they are short, many calls for each wait.
async fn time_queued(context: &Context, meter: &Meter, mut call: impl AsyncFnMut() -> Result<()>) -> Result<Timing> {
    let mut calls = async |count: usize| {
        for _ in 0..count {
            call().await?;
        }
        Result::Ok(context.finish().await?)
    };
    let mut timing = meter.time(async || calls(1).await).await?;
    if timing.median_ms < QUEUED_BELOW_MS {
        timing.queued_ms = Some(meter.time(async || calls(QUEUED_CALLS).await).await?.median_ms / QUEUED_CALLS as f64);
    }
    Ok(timing)
}

/// Times bound `works`, and completes `fresh`, the timing of calls that bind them anew.
async fn time_reused(context: &Context, meter: &Meter, works: &[Work], fresh: Timing) -> Result<[Outcome; 2]> {
    let reused = time_queued(context, meter, async || submit(works).await).await?;
    // Some browsers round timestamps to 0.1 ms.
    let (repeats, mut spans) = (((10.0 / reused.ms()) as usize).min(QUEUED_CALLS), Vec::new());
    for _ in 0..3 {
        spans.extend(context.time(&works.iter().collect::<Vec<_>>(), repeats).await?.device_ms);
    }
    spans.sort_by(f64::total_cmp);
    let device_ms = spans.get(spans.len() / 2).copied();
    let counts = Counts {
        bytes: works.iter().map(Work::traffic_bytes).sum(),
        multiplies: Some(works.iter().map(Work::multiplies).sum()),
    };
    let fresh = meter.with_shares(Timing { device_ms, ..fresh }, counts, device_ms.unwrap_or(reused.ms()));
    Ok([fresh, reused].map(Outcome::Timed))
}

async fn submit(works: &[Work]) -> Result<()> {
    for work in works {
        work.submit().await?;
    }
    Ok(())
}

fn require_close(error: f32) -> Result<()> {
    // Either device may be off by the tolerance.
    if error <= 2.0 * TOLERANCE {
        Ok(())
    } else {
        Err(format!("the result differs from the CPU's by {error:.1e}").into())
    }
}

/// The operands of a convolution, on the device.
pub struct Uploaded {
    input: GpuTensor,
    parameters: Parameters<GpuTensor>,
    grad_output: GpuTensor,
}

/// The output, then the gradients of the input and the parameters.
type Outputs = (GpuTensor, Option<(GpuTensor, Parameters<GpuTensor>)>);

impl Uploaded {
    pub async fn new(context: &Context, case: &Case) -> Result<Self> {
        let upload = async |tensor: &Tensor| GpuTensor::upload(context, tensor).await;
        let parameters = for_each(case.parameters.as_ref(), upload).await?;
        let (input, grad_output) = (upload(&case.input).await?, upload(&case.grad_output).await?);
        // Uploads wait for a submission, and must not count toward the first call.
        context.queue().submit([]);
        context.finish().await?;
        Ok(Self { input, parameters, grad_output })
    }

    /// Makes new result tensors, and binds the passes to them.
    pub async fn bind(&self, conv: &mut GpuConv, backward: bool) -> Result<(Vec<Work>, Outputs)> {
        let Self { input, parameters, grad_output } = self;
        let like = async |tensor: &GpuTensor| GpuTensor::empty(tensor.context(), tensor.shape()).await;
        let (output, parameters) = (like(grad_output).await?, parameters.as_ref());
        let mut works = vec![conv.forward(input, parameters, &output).await?];
        if !backward {
            return Ok((works, (output, None)));
        }
        let (grad_input, gradients) = (like(input).await?, for_each(parameters, like).await?);
        works.push(conv.input_gradient(grad_output, parameters, &grad_input).await?);
        works.push(conv.parameter_gradients(input, grad_output, parameters, gradients.as_ref()).await?);
        Ok((works, (output, Some((grad_input, gradients)))))
    }

    /// Runs every pass, and fails unless the results are the CPU's.
    pub async fn check(&self, conv: &mut GpuConv, case: &Case) -> Result<()> {
        let (works, (output, backward)) = self.bind(conv, true).await?;
        submit(&works).await?;
        let download = async |tensor: &GpuTensor| tensor.download().await.map(Tensor::into_values);
        let (grad_input, gradients) = backward.ok_or("no gradients were bound")?;
        let got = Results {
            output: download(&output).await?,
            grad_input: download(&grad_input).await?,
            gradients: for_each(gradients.as_ref(), download).await?,
        };
        require_close(got.error(&case.run(&mut CpuConv::new(case.spec.clone())?)?))
    }
}

pub async fn conv(context: &Context, case: &Case, meter: &Meter) -> Result<Vec<Row>> {
    let uploaded = Uploaded::new(context, case).await?;
    let call = async |conv: &mut GpuConv, backward: bool| submit(&uploaded.bind(conv, backward).await?.0).await;
    let first_call = async {
        let mut conv = GpuConv::new(context, case.spec.clone()).await?;
        call(&mut conv, false).await?;
        context.finish().await?;
        Ok(conv)
    };
    let (mut conv, first_ms) = clocked(first_call).await?;
    uploaded.check(&mut conv, case).await?;

    context.take_peak_bytes();
    let fresh = time_queued(context, meter, async || call(&mut conv, false).await).await?;
    let fresh_both = time_queued(context, meter, async || call(&mut conv, true).await).await?;
    let (peak_mib, (works, _)) = (meter.take_peak_mib(Some(context)), uploaded.bind(&mut conv, true).await?);
    let [forward, reused] = time_reused(context, meter, &works[..1], fresh).await?;
    let [both, reused_both] = time_reused(context, meter, &works, fresh_both).await?;
    let row = |peer, forward, both| Row {
        forward_backward: Some(both),
        algorithm: Some(format!("{:?}", conv.algorithm())),
        scratch_mib: works.iter().map(|work| work.scratch_bytes() as u64).max().map(mib),
        ..Row::new(peer, forward)
    };
    let compile_ms = Some((first_ms - fresh.median_ms).max(0.0));
    Ok(vec![Row { peak_mib, compile_ms, ..row("descant", forward, both) }, row("descant_reuse", reused, reused_both)])
}

/// Returns the plan, its input, work whose result is the CPU's, and the time of that first call.
pub async fn checked_fft(context: &Context, spec: &FftSpec, input: &Tensor) -> Result<(GpuFft, GpuTensor, Work, f64)> {
    let uploaded = GpuTensor::upload(context, input).await?;
    let (output, mut want) =
        (GpuTensor::empty(context, spec.output_shape()).await?, Tensor::zeros(spec.output_shape())?);
    context.queue().submit([]);
    context.finish().await?;
    let first_call = async {
        let fft = GpuFft::new(context, spec.clone()).await?;
        let work = fft.bind(&uploaded, &output).await?;
        work.submit().await?;
        context.finish().await?;
        Ok((fft, work))
    };
    let ((fft, work), first_ms) = clocked(first_call).await?;
    CpuFft::new(spec.clone())?.run(input.values(), want.values_mut())?;
    require_close(relative_error(output.download().await?.values(), want.values()))?;
    Ok((fft, uploaded, work, first_ms))
}

pub async fn fft(context: &Context, spec: &FftSpec, input: &Tensor, meter: &Meter) -> Result<Vec<Row>> {
    let (fft, input, _, first_ms) = checked_fft(context, spec, input).await?;
    let bind = async || fft.bind(&input, &GpuTensor::empty(context, spec.output_shape()).await?).await;
    context.take_peak_bytes();
    let fresh = time_queued(context, meter, async || Ok(bind().await?.submit().await?)).await?;
    let (peak_mib, compile_ms) = (meter.take_peak_mib(Some(context)), Some((first_ms - fresh.median_ms).max(0.0)));
    let [forward, reused] = time_reused(context, meter, &[bind().await?], fresh).await?;
    Ok(vec![Row { peak_mib, compile_ms, ..Row::new("descant", forward) }, Row::new("descant_reuse", reused)])
}
