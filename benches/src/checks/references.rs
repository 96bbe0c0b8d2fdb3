//! Operations that no golden file covers, against core's plain references.

use std::sync::Arc;

use descant::gpu::convolver::GpuConvolver;
use descant::gpu::fft::{GpuIstft, GpuSpectrogram};
use descant::gpu::neural::GpuNetwork;
use descant::gpu::salience::GpuSalience;
use descant::gpu::{Context, GpuTensor};
use descant_core::convolver::{self, ConvolverSpec, CpuConvolver};
use descant_core::neural::{self, CpuNetwork, Model};
use descant_core::salience::{self, Batch, BatchOutput, CpuSalience, Framer, SaliencePlan, SalienceSettings};
use descant_core::stft::{
    self, CpuIstft, CpuSpectrogram, FrequencyAxis, IstftSpec, Power, SpectrogramOptions, SpectrogramSpec, StftOptions,
    StftSpec,
};
use descant_core::synth;
use descant_core::tensor::{TOLERANCE, Tensor, relative_error};

use crate::Result;

#[derive(Clone, Copy)]
pub enum Reference {
    Salience,
    Network,
    Istft,
    Spectrogram,
    Convolver,
}

impl Reference {
    pub const ALL: [Self; 5] = [Self::Salience, Self::Network, Self::Istft, Self::Spectrogram, Self::Convolver];

    pub fn op(self) -> &'static str {
        match self {
            Self::Salience => "melody",
            Self::Network => "neural",
            Self::Istft => "istft",
            Self::Spectrogram => "spectrogram",
            Self::Convolver => "convolver",
        }
    }

    pub async fn run(self, gpu: Option<&Context>) -> Result<String> {
        let signal = Tensor::uniform(&[3000], 1.0, 0)?;
        let error = match self {
            Self::Salience => return analysis(gpu).await,
            Self::Network => return network(gpu).await,
            Self::Istft => istft(gpu, &signal).await?,
            Self::Spectrogram => spectrogram(gpu, &signal).await?,
            Self::Convolver => stream(gpu, signal.values()).await?,
        };
        if error <= TOLERANCE { Ok(format!("{error:.1e}")) } else { Err(format!("is missed by {error:.1e}").into()) }
    }
}

async fn analysis(gpu: Option<&Context>) -> Result<String> {
    let (mut wrong, mut frames) = (0, 0);
    for settings in [SalienceSettings::default(), SalienceSettings::paper()] {
        let plan = Arc::new(SaliencePlan::new(settings)?);
        let (mut framer, mut batch) = (Framer::new(&plan, 44_100)?, Batch::default());
        framer.push(&synth::song(3, 1.5, 44_100).samples, &mut batch)?;
        framer.finish(&mut batch);
        let mut output = BatchOutput::default();
        match gpu {
            Some(context) => {
                GpuSalience::new(context, plan.clone()).await?.submit(&batch, false).finish(&mut output).await?
            }
            None => CpuSalience::new(plan.clone()).run(&batch, false, &mut output),
        }
        wrong += salience::reference::differing_frames(&plan, &batch, &output).len();
        frames += batch.starts().len();
    }
    // Rounding decides near-ties between peaks.
    let verdict = format!("{wrong} of {frames} frames differ");
    if wrong <= frames / 50 { Ok(verdict) } else { Err(verdict.into()) }
}

async fn network(gpu: Option<&Context>) -> Result<String> {
    let (model, mut batch, mut output) = (Model::built_in(), Batch::default(), BatchOutput::default());
    let mut framer = Framer::with_framing(model.framing(), 44_100)?;
    framer.push(&synth::song(3, 1.0, 44_100).samples, &mut batch)?;
    framer.finish(&mut batch);
    match gpu {
        Some(context) => GpuNetwork::new(context, &model).await?.submit(&batch, true).finish(&mut output).await?,
        None => CpuNetwork::new(model.clone()).run(&batch, true, &mut output),
    }
    let error = neural::reference::worst_difference(&model, &batch, &output);
    if error <= 1e-4 { Ok(format!("{error:.1e}")) } else { Err(format!("is missed by {error:.1e}").into()) }
}

async fn istft(gpu: Option<&Context>, signal: &Tensor) -> Result<f32> {
    let forward = StftSpec::new(signal.shape(), StftOptions::new(64))?;
    let spectrum = Tensor::new(forward.output_shape(), stft::reference::stft(&forward, signal.values()))?;
    let spec = IstftSpec::new(spectrum.shape(), forward.options(), Some(forward.signal_len()))?;
    let mut got = Tensor::zeros(spec.output_shape())?;
    match gpu {
        Some(context) => {
            let (input, output) =
                (GpuTensor::upload(context, &spectrum).await?, GpuTensor::upload(context, &got).await?);
            GpuIstft::new(context, spec).await?.bind(&input, &output).await?.submit().await?;
            got = output.download().await?;
        }
        None => CpuIstft::new(spec)?.run(spectrum.values(), got.values_mut())?,
    }
    Ok(relative_error(got.values(), signal.values()))
}

async fn spectrogram(gpu: Option<&Context>, signal: &Tensor) -> Result<f32> {
    let axis = FrequencyAxis::Log { min_hz: 100.0, bins_per_octave: 6.0, bins: 30, sample_rate: 8000 };
    let options = SpectrogramOptions { stft: StftOptions::new(256), axis, power: Power::Magnitude };
    let spec = SpectrogramSpec::new(signal.shape(), options)?;
    let (want, mut got) = (stft::reference::spectrogram(&spec, signal.values()), Tensor::zeros(spec.output_shape())?);
    match gpu {
        Some(context) => {
            let (input, output) = (GpuTensor::upload(context, signal).await?, GpuTensor::upload(context, &got).await?);
            GpuSpectrogram::new(context, spec).await?.bind(&input, &output).await?.submit().await?;
            got = output.download().await?;
        }
        None => CpuSpectrogram::new(spec)?.run(signal.values(), got.values_mut())?,
    }
    Ok(relative_error(got.values(), &want))
}

async fn stream(gpu: Option<&Context>, signal: &[f32]) -> Result<f32> {
    let filter = Tensor::uniform(&[200], 1.0, 1)?;
    let (spec, mut got) = (ConvolverSpec::new(&[filter.values()], 1)?, vec![0.0; signal.len()]);
    match gpu {
        Some(context) => GpuConvolver::new(context, spec).await?.process(&[signal], &mut [&mut got]).await?,
        None => CpuConvolver::new(spec)?.process(&[signal], &mut [&mut got])?,
    }
    Ok(relative_error(&got, &convolver::reference::convolve(signal, filter.values())[..signal.len()]))
}
