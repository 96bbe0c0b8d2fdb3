//! A problem on the device, with the result that a variant must give before its time counts.

use std::sync::Arc;

use descant_core::conv::check::Case;
use descant_core::conv::{Algorithm, ConvSpec, CpuConv, Parameters};
use descant_core::fft::{CpuFft, FftSpec};
use descant_core::neural::{CpuNetwork, Model};
use descant_core::salience::{Batch, BatchOutput, Framer, Framing, SaliencePlan, reference};
use descant_core::synth;
use descant_core::tensor::{TOLERANCE, Tensor, relative_error};

use super::problems::Problem;
use crate::buffers::Pooled;
use crate::conv::GpuConv;
use crate::fft::GpuFft;
use crate::neural::GpuNetwork;
use crate::salience::GpuSalience;
use crate::{Context, GpuError, GpuTensor, Result, Work};

#[expect(clippy::large_enum_variant, reason = "only one exists at a time")]
pub(super) enum Probe {
    /// With a gradient of the output, the weight's gradient is wanted and not the output.
    Conv {
        spec: ConvSpec,
        input: GpuTensor,
        weight: GpuTensor,
        grad_output: Option<GpuTensor>,
        want: Want,
    },
    Fft {
        spec: FftSpec,
        input: GpuTensor,
        want: Want,
    },
    Salience {
        plan: Arc<SaliencePlan>,
        checked: Batch,
        timed: Batch,
    },
    Network {
        checked: Batch,
        /// The CPU's shares.
        want: Vec<f32>,
        timed: Batch,
    },
}

fn song(framing: Framing, seconds: f64) -> Result<Batch> {
    let (mut framer, mut batch) = (Framer::with_framing(framing, framing.sample_rate)?, Batch::default());
    framer.push(&synth::song(0, seconds, framing.sample_rate).samples, &mut batch)?;
    framer.finish(&mut batch);
    Ok(batch)
}

/// The CPU's result, and the tensor for the device's.
pub(super) struct Want {
    values: Tensor,
    result: GpuTensor,
}

/// Work that has given the right result.
pub(super) struct Checked {
    pub(super) work: Work,
    pub(super) algorithm: Option<Algorithm>,
    _buffers: Vec<Pooled>,
}

impl Want {
    async fn new(
        context: &Context,
        shape: &[usize],
        compute: impl FnOnce(&mut [f32]) -> descant_core::Result<()>,
    ) -> Result<Self> {
        let mut values = Tensor::zeros(shape)?;
        compute(values.values_mut())?;
        Ok(Self { values, result: GpuTensor::empty(context, shape).await? })
    }

    async fn check(&self, work: Work, algorithm: Option<Algorithm>) -> Result<Checked> {
        // The last variant's result must not pass for this one's.
        self.result.write(&vec![1e30; self.result.len()]).await?;
        work.submit().await?;
        let error = relative_error(self.result.download().await?.values(), self.values.values());
        // Either device may be off by the tolerance.
        if error <= 2.0 * TOLERANCE {
            Ok(Checked { work, algorithm, _buffers: Vec::new() })
        } else {
            Err(GpuError::Wrong(error))
        }
    }
}

impl Probe {
    pub(super) async fn new(context: &Context, problem: &Problem) -> Result<Self> {
        let upload = async |tensor: &Tensor| GpuTensor::upload(context, tensor).await;
        Ok(match problem {
            Problem::Forward(spec) | Problem::WeightGradient(spec) => {
                let Case { input, parameters: Parameters { weight, .. }, grad_output, .. } =
                    Case::new(spec.clone(), 0)?;
                let (mut cpu, parameters) = (CpuConv::new(spec.clone())?, Parameters::new(weight.values(), None));
                let (want, grad_output) = if matches!(problem, Problem::Forward(_)) {
                    let forward = |output: &mut [f32]| cpu.forward(input.values(), parameters, output);
                    (Want::new(context, spec.output_shape(), forward).await?, None)
                } else {
                    let backward = |gradient: &mut [f32]| {
                        let gradients = Parameters::new(gradient, None);
                        cpu.parameter_gradients(input.values(), grad_output.values(), parameters, gradients)
                    };
                    (Want::new(context, spec.weight_shape(), backward).await?, Some(upload(&grad_output).await?))
                };
                let (input, weight) = (upload(&input).await?, upload(&weight).await?);
                Self::Conv { spec: spec.clone(), input, weight, grad_output, want }
            }
            Problem::Fft(spec) => {
                let input = Tensor::uniform(spec.input_shape(), 1.0, 0)?;
                let transform = |output: &mut [f32]| CpuFft::new(spec.clone())?.run(input.values(), output);
                let want = Want::new(context, spec.output_shape(), transform).await?;
                Self::Fft { spec: spec.clone(), input: upload(&input).await?, want }
            }
            Problem::Salience(settings, seconds) => {
                let plan = Arc::new(SaliencePlan::new(settings.clone())?);
                Self::Salience { checked: song(plan.framing(), 1.0)?, timed: song(plan.framing(), *seconds)?, plan }
            }
            Problem::Network(seconds) => {
                let (framing, mut output) = (Model::built_in().framing(), BatchOutput::default());
                let checked = song(framing, 1.0)?;
                CpuNetwork::new(Model::built_in()).run(&checked, true, &mut output);
                Self::Network { checked, want: output.dense, timed: song(framing, *seconds)? }
            }
        })
    }

    /// What the planner chooses under the variants of `context`.
    pub(super) async fn algorithm(&self, context: &Context) -> Result<Option<Algorithm>> {
        let Self::Conv { spec, .. } = self else { return Ok(None) };
        Ok(Some(GpuConv::new(context, spec.clone()).await?.algorithm()))
    }

    /// Runs it with the variants of `context`, and fails unless the result is right.
    pub(super) async fn checked(&self, context: &Context) -> Result<Checked> {
        match self {
            Self::Conv { spec, input, weight, grad_output, want } => {
                let (mut conv, parameters) =
                    (GpuConv::new(context, spec.clone()).await?, Parameters::new(weight, None));
                let work = match grad_output {
                    None => conv.forward(input, parameters, &want.result).await?,
                    Some(grad_output) => {
                        let gradients = Parameters::new(&want.result, None);
                        conv.parameter_gradients(input, grad_output, parameters, gradients).await?
                    }
                };
                want.check(work, Some(conv.algorithm())).await
            }
            Self::Fft { spec, input, want } => {
                let fft = GpuFft::new(context, spec.clone()).await?;
                want.check(fft.bind(input, &want.result).await?, None).await
            }
            Self::Salience { plan, checked, timed } => {
                let (salience, mut output) = (GpuSalience::new(context, plan.clone()).await?, BatchOutput::default());
                salience.submit(checked, false).finish(&mut output).await?;
                // Rounding decides near-ties between peaks.
                let share =
                    reference::differing_frames(plan, checked, &output).len() as f32 / checked.starts().len() as f32;
                if share > 0.03 {
                    return Err(GpuError::Wrong(share));
                }
                let (work, _buffers) = context.checked(|| salience.kernels_alone(timed)).await?;
                Ok(Checked { work, algorithm: None, _buffers })
            }
            Self::Network { checked, want, timed } => {
                let (network, mut output) =
                    (GpuNetwork::new(context, &Model::built_in()).await?, BatchOutput::default());
                network.submit(checked, true).finish(&mut output).await?;
                let error = relative_error(&output.dense, want);
                if error.is_nan() || error > 10.0 * TOLERANCE {
                    return Err(GpuError::Wrong(error));
                }
                let (work, _buffers) = context.checked(|| network.kernels_alone(timed)).await?;
                Ok(Checked { work, algorithm: None, _buffers })
            }
        }
    }
}
