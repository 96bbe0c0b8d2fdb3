//! Operations from one array to another: Fourier transforms, spectrograms and the gathering of harmonics.

use descant::fft::{
    CpuFft, CpuIstft, CpuSpectrogram, CpuStft, FftKind, FftSpec, FrequencyAxis, IstftSpec, Power, SpectrogramOptions,
    SpectrogramSpec, StftOptions, StftSpec,
};
use descant::harmonic::{Anchors, CpuLower, Harmonics, LowerSpec};
use descant::{Compute, Tensor, TensorView};
use pyo3::prelude::*;

use crate::arguments::{choice, unsigned};
use crate::arrays::{Input, Output};
use crate::error::{Result, refused};
use crate::plans::{Plan, with_plan};
use crate::{device, recipe, threads};

type Array<'py> = Bound<'py, PyAny>;
/// `n_fft`, `hop_length`, `win_length` and `center`.
type Framing = (i64, Option<i64>, Option<i64>, bool);
/// `min_hz`, `bins_per_octave`, `bins` and `sample_rate`.
type LogAxis = (f64, f64, i64, i64);

#[derive(Clone, Copy, PartialEq)]
enum Transform {
    Fourier { kind: FftKind, ndim: usize },
    Stft(StftOptions),
    Istft(StftOptions, Option<usize>),
    Spectrogram(SpectrogramOptions),
    Lower { harmonics: usize, anchor: usize, bins_per_octave: Option<f64> },
}

/// It gives the bytes that its plan then holds.
type Run = dyn FnMut(&[f32], &mut [f32]) -> descant_core::Result<usize> + Send;

struct CpuTransform {
    run: Box<Run>,
    output_shape: Vec<usize>,
    bytes: usize,
}

impl Plan for CpuTransform {
    type Key = (Transform, Vec<usize>);

    fn new((transform, shape): &Self::Key) -> descant::Result<Self> {
        macro_rules! planned {
            ($cpu:ty, $spec:expr) => {{
                let mut plan = <$cpu>::new($spec?)?;
                let output_shape = plan.spec().output_shape().to_vec();
                let run = move |from: &[f32], to: &mut [f32]| plan.run(from, to).map(|()| plan.held_bytes());
                (Box::new(run) as Box<Run>, output_shape)
            }};
        }
        let (run, output_shape) = match *transform {
            Transform::Fourier { kind, ndim } => planned!(CpuFft, FftSpec::new(kind, shape, ndim)),
            Transform::Stft(options) => planned!(CpuStft, StftSpec::new(shape, options)),
            Transform::Istft(options, length) => planned!(CpuIstft, IstftSpec::new(shape, options, length)),
            Transform::Spectrogram(options) => planned!(CpuSpectrogram, SpectrogramSpec::new(shape, options)),
            Transform::Lower { harmonics, anchor, bins_per_octave } => {
                let place = Harmonics { scale: recipe::scale(bins_per_octave), anchors: Anchors::One(anchor) };
                let plan = CpuLower::new(LowerSpec::new(shape, harmonics, place)?);
                let (output_shape, tables) =
                    (plan.spec().output_shape.clone(), 64 * shape[shape.len() - 2] * harmonics);
                let run = move |from: &[f32], to: &mut [f32]| plan.forward(from, None, to).map(|()| tables);
                (Box::new(run) as Box<Run>, output_shape)
            }
        };
        Ok(Self { run, output_shape, bytes: 0 })
    }

    fn bytes(&self) -> usize {
        self.bytes
    }
}

impl Transform {
    fn apply<'py>(self, py: Python<'py>, input: &Input, out: Option<Array<'py>>, device: &str) -> Result<Array<'py>> {
        let input = input.view()?;
        let complex = match self {
            Self::Fourier { kind, .. } => !matches!(kind, FftKind::Irfft { .. }),
            other => matches!(other, Self::Stft(_)),
        };
        let output = |shape: &[usize]| Output::new(py, out, shape, complex, [input.values()]);
        if let Some(gpu) = device::gpu(py, device)? {
            let result = threads::run(py, || self.on(&gpu, input))?;
            let mut output = output(result.shape())?;
            output.values().copy_from_slice(result.values());
            return Ok(output.into_array());
        }
        with_plan(py, (self, input.shape().to_vec()), |plan: &mut CpuTransform| {
            let mut output = output(&plan.output_shape)?;
            let target = output.values();
            plan.bytes = threads::run(py, || Ok((plan.run)(input.values(), target)?))?;
            Ok(output.into_array())
        })
    }

    fn on(self, gpu: &Compute, input: TensorView) -> descant::Result<Tensor> {
        match self {
            Self::Fourier { kind: FftKind::Fft, ndim } => gpu.fft(input, ndim),
            Self::Fourier { kind: FftKind::Ifft, ndim } => gpu.ifft(input, ndim),
            Self::Fourier { kind: FftKind::Rfft, ndim } => gpu.rfft(input, ndim),
            Self::Fourier { kind: FftKind::Irfft { len }, ndim } => gpu.irfft(input, ndim, len),
            Self::Stft(options) => gpu.stft(input, options),
            Self::Istft(options, length) => gpu.istft(input, options, length),
            Self::Spectrogram(options) => gpu.spectrogram(input, options),
            Self::Lower { harmonics, anchor, bins_per_octave: None } => gpu.lower(input, harmonics, anchor),
            Self::Lower { harmonics, anchor, bins_per_octave: Some(bins) } => gpu.shift(input, harmonics, anchor, bins),
        }
    }
}

fn stft_options((n_fft, hop_length, win_length, center): Framing) -> Result<StftOptions> {
    let usual = StftOptions::new(unsigned("n_fft", n_fft)?);
    let hop_length = hop_length.map_or(Ok(usual.hop_length), |length| unsigned("hop_length", length))?;
    let win_length = win_length.map_or(Ok(usual.win_length), |length| unsigned("win_length", length))?;
    Ok(StftOptions { hop_length, win_length, center, ..usual })
}

/// `length` is the real length of an `irfft`.
#[pyfunction]
pub fn fourier<'py>(
    py: Python<'py>,
    kind: &str,
    input: Input<'py>,
    ndim: i64,
    length: i64,
    out: Option<Array<'py>>,
    device: &str,
) -> Result<Array<'py>> {
    let irfft = FftKind::Irfft { len: unsigned("length", length)? };
    let kinds = [("fft", FftKind::Fft), ("ifft", FftKind::Ifft), ("rfft", FftKind::Rfft), ("irfft", irfft)];
    let (kind, ndim) = (choice("kind", kind, &kinds)?, unsigned("ndim", ndim)?);
    Transform::Fourier { kind, ndim }.apply(py, &input, out, device)
}

#[pyfunction]
pub fn stft<'py>(
    py: Python<'py>,
    input: Input<'py>,
    framing: Framing,
    out: Option<Array<'py>>,
    device: &str,
) -> Result<Array<'py>> {
    Transform::Stft(stft_options(framing)?).apply(py, &input, out, device)
}

#[pyfunction]
pub fn istft<'py>(
    py: Python<'py>,
    input: Input<'py>,
    framing: Framing,
    length: Option<i64>,
    out: Option<Array<'py>>,
    device: &str,
) -> Result<Array<'py>> {
    let length = length.map(|length| unsigned("length", length)).transpose()?;
    Transform::Istft(stft_options(framing)?, length).apply(py, &input, out, device)
}

#[pyfunction]
pub fn spectrogram<'py>(
    py: Python<'py>,
    input: Input<'py>,
    framing: Framing,
    power: f64,
    log_axis: Option<LogAxis>,
    out: Option<Array<'py>>,
    device: &str,
) -> Result<Array<'py>> {
    let power = match power {
        1.0 => Power::Magnitude,
        2.0 => Power::Squared,
        _ => return Err(refused("power", "1 or 2", power)),
    };
    let axis = match log_axis {
        Some((min_hz, bins_per_octave, bins, sample_rate)) => {
            let (bins, sample_rate) = (unsigned("bins", bins)?, unsigned("sample_rate", sample_rate)?);
            FrequencyAxis::Log { min_hz, bins_per_octave, bins, sample_rate }
        }
        None => FrequencyAxis::Linear,
    };
    let options = SpectrogramOptions { stft: stft_options(framing)?, axis, power };
    Transform::Spectrogram(options).apply(py, &input, out, device)
}

#[pyfunction]
pub fn lower<'py>(
    py: Python<'py>,
    input: Input<'py>,
    harmonics: i64,
    anchor: i64,
    bins_per_octave: Option<f64>,
    out: Option<Array<'py>>,
    device: &str,
) -> Result<Array<'py>> {
    let (harmonics, anchor) = (unsigned("harmonics", harmonics)?, unsigned("anchor", anchor)?);
    Transform::Lower { harmonics, anchor, bins_per_octave }.apply(py, &input, out, device)
}
