//! FFT, convolution and harmonic convolution.

use std::cell::RefCell;

use descant::conv::{self, Parameters};
use descant::fft::FftKind;
use descant::gpu::GpuError;
use descant::harmonic::{Anchors, Harmonics, Scale};
use descant::{AsTensor, Compute, Device};
use js_sys::Float32Array;
use serde::{Deserialize, Serialize};
use tsify::{Ts, Tsify};
use wasm_bindgen::prelude::*;

use crate::device::{self, DeviceChoice, DeviceUsed};
use crate::error::{Failure, Result};
use crate::values::{copy, export, field, floats, options, parse};

/// An array in row-major order. A complex one has a last axis of 2.
#[derive(Serialize, Tsify)]
pub struct Tensor {
    shape: Vec<usize>,
    #[serde(with = "serde_wasm_bindgen::preserve")]
    values: Float32Array,
}

/// How to open the operations.
#[derive(Default, Deserialize, Tsify)]
#[serde(default, deny_unknown_fields)]
pub struct OpenOptions {
    /// `"auto"` unless given.
    device: DeviceChoice,
}

/// Which axes a Fourier transform covers.
#[derive(Default, Deserialize, Tsify)]
#[serde(default, deny_unknown_fields)]
pub struct FftOptions {
    /// How many of the last axes: 1 unless given.
    ndim: Option<usize>,
}

/// PyTorch's arguments. An array has a value for each axis. In a harmonic convolution they apply to time.
#[derive(Default, Deserialize, Tsify)]
#[serde(default, deny_unknown_fields)]
pub struct ConvOptions {
    #[tsify(type = "number | number[]")]
    stride: Option<serde_json::Value>,
    #[tsify(type = "number | number[] | \"valid\" | \"same\" | \"causal\"")]
    padding: Option<serde_json::Value>,
    padding_mode: Option<PaddingMode>,
    #[tsify(type = "number | number[]")]
    dilation: Option<serde_json::Value>,
    groups: Option<usize>,
}

/// What the padding holds.
#[derive(Deserialize, Tsify)]
#[serde(rename_all = "lowercase")]
pub enum PaddingMode {
    Zeros,
    Reflect,
    Replicate,
    Circular,
}

/// Where the harmonics of each bin lie.
#[derive(Default, Deserialize, Tsify)]
#[serde(default, deny_unknown_fields)]
pub struct HarmonicOptions {
    /// Which harmonic each output bin is taken to be: 1 unless given.
    anchor: Option<usize>,
    /// For a logarithmic frequency axis. Without it the axis is linear.
    bins_per_octave: Option<f64>,
}

/// An open device, from `open`. Calls on the CPU occupy their thread, so make long ones in a worker.
#[wasm_bindgen]
pub struct Operations {
    choice: DeviceChoice,
    device: Device,
    /// Why `"auto"` works on the CPU.
    fault: RefCell<Option<GpuError>>,
}

/// Opens a device. The module must be loaded first, which `open` sees to.
#[wasm_bindgen(js_name = openOperations)]
pub async fn open_operations(options: Option<Ts<OpenOptions>>) -> Result<Operations> {
    let choice = self::options(options)?.device;
    let device = choice.open().await?.resolve().await?;
    let found_none = choice == DeviceChoice::Auto && matches!(device, Device::Cpu);
    Ok(Operations { choice, device, fault: found_none.then_some(GpuError::NoAdapter).into() })
}

#[wasm_bindgen]
impl Operations {
    /// Where its work runs.
    #[wasm_bindgen(getter)]
    pub fn device(&self) -> Ts<DeviceUsed> {
        export(&match (&*self.fault.borrow(), &self.device) {
            (Some(fault), _) => DeviceUsed::cpu_after(fault),
            (None, Device::Shared(context)) => DeviceUsed::gpu(&context.info()),
            (None, _) => DeviceUsed::cpu(None),
        })
    }

    /// The unscaled Fourier transform of a complex tensor.
    pub async fn fft(&self, input: Ts<Tensor>, options: Option<Ts<FftOptions>>) -> Result<Ts<Tensor>> {
        self.transform(FftKind::Fft, &input.js_value(), options).await
    }

    /// The inverse of `fft`.
    pub async fn ifft(&self, input: Ts<Tensor>, options: Option<Ts<FftOptions>>) -> Result<Ts<Tensor>> {
        self.transform(FftKind::Ifft, &input.js_value(), options).await
    }

    /// The transform of a real tensor, keeping bins 0 to `n / 2` of the last axis.
    pub async fn rfft(
        &self,
        #[wasm_bindgen(unchecked_param_type = "Tensor | Float32Array")] input: JsValue,
        options: Option<Ts<FftOptions>>,
    ) -> Result<Ts<Tensor>> {
        self.transform(FftKind::Rfft, &input, options).await
    }

    /// The inverse of `rfft`, for a signal whose last axis has `length` samples.
    pub async fn irfft(
        &self,
        input: Ts<Tensor>,
        #[wasm_bindgen(unchecked_param_type = "number")] length: JsValue,
        options: Option<Ts<FftOptions>>,
    ) -> Result<Ts<Tensor>> {
        self.transform(FftKind::Irfft { len: parse("length", &length)? }, &input.js_value(), options).await
    }

    /// PyTorch's `conv1d`, `conv2d` or `conv3d` of `[batch, in, ...]` with `[out, in / groups, ...]`, by the number of
    /// the weight's axes. The batch axis may be left out.
    pub async fn conv(
        &self,
        input: Ts<Tensor>,
        weight: Ts<Tensor>,
        bias: Option<Float32Array>,
        options: Option<Ts<ConvOptions>>,
    ) -> Result<Ts<Tensor>> {
        self.convolve([input.into(), weight.into(), bias.into()], None, options).await
    }

    /// The harmonic convolution of `[batch, in, bins, time]` with `[out, in / groups, harmonics, taps]`.
    #[wasm_bindgen(js_name = harmonicConv)]
    pub async fn harmonic_conv(
        &self,
        input: Ts<Tensor>,
        weight: Ts<Tensor>,
        bias: Option<Float32Array>,
        harmonics: Option<Ts<HarmonicOptions>>,
        options: Option<Ts<ConvOptions>>,
    ) -> Result<Ts<Tensor>> {
        let HarmonicOptions { anchor, bins_per_octave } = self::options(harmonics)?;
        let scale = bins_per_octave.map_or(Scale::Linear, |bins_per_octave| Scale::Log { bins_per_octave });
        let harmonics = Harmonics { scale, anchors: Anchors::One(anchor.unwrap_or(1)) };
        self.convolve([input.into(), weight.into(), bias.into()], Some(harmonics), options).await
    }

    async fn transform(&self, kind: FftKind, input: &JsValue, given: Option<Ts<FftOptions>>) -> Result<Ts<Tensor>> {
        let (input, ndim) = (Tensor::import("input", input)?, options(given)?.ndim.unwrap_or(1));
        self.run(async |compute| compute.fft_async(kind, &input, ndim).await).await
    }

    async fn convolve(
        &self,
        [input, weight, bias]: [JsValue; 3],
        harmonics: Option<Harmonics>,
        given: Option<Ts<ConvOptions>>,
    ) -> Result<Ts<Tensor>> {
        let (input, weight) = (Tensor::import("input", &input)?, Tensor::import("weight", &weight)?);
        let bias = (!bias.is_undefined()).then(|| Tensor::import("bias", &bias)).transpose()?;
        let parameters = Parameters::new(&weight, bias.as_ref()).map(|tensor| tensor as &dyn AsTensor);
        let options = options(given)?.resolve()?;
        self.run(async |compute| compute.convolve_async(&input, parameters, harmonics, &options).await).await
    }

    /// With `"auto"`, a GPU's fault moves this call and all later ones to the CPU.
    async fn run(&self, operation: impl AsyncFn(&Compute) -> descant::Result<descant::Tensor>) -> Result<Ts<Tensor>> {
        loop {
            let compute = if self.fault.borrow().is_some() { Compute::CPU } else { Compute::new(self.device.clone())? };
            match operation(&compute).await {
                Err(descant::Error::Gpu(fault))
                    if self.choice == DeviceChoice::Auto && !matches!(fault, GpuError::Input(_)) =>
                {
                    if self.fault.replace(Some(fault.clone())).is_none() {
                        device::report(&fault);
                    }
                }
                outcome => return Ok(Tensor::export(&outcome?)),
            }
        }
    }
}

impl Tensor {
    /// A bare array is a tensor of one axis.
    fn import(name: &str, tensor: &JsValue) -> Result<descant::Tensor> {
        let (values, shape) = match tensor.dyn_ref::<Float32Array>() {
            Some(values) => (values.clone(), vec![values.length() as usize]),
            None => (
                floats(&format!("{name} or {name}.values"), field(tensor, "values"))?,
                parse(&format!("{name}.shape"), &field(tensor, "shape"))?,
            ),
        };
        descant::Tensor::new(&shape, copy(&values)?).map_err(|error| Failure::input(format!("{name}: {error}")))
    }

    fn export(tensor: &descant::Tensor) -> Ts<Self> {
        export(&Self { shape: tensor.shape().to_vec(), values: tensor.values().into() })
    }
}

impl ConvOptions {
    fn resolve(self) -> Result<conv::ConvOptions> {
        let mut options = conv::ConvOptions::new();
        for (name, given, target) in
            [("stride", self.stride, &mut options.stride), ("dilation", self.dilation, &mut options.dilation)]
        {
            if let Some(given) = given {
                *target = per_axis(name, &given)?;
            }
        }
        if let Some(padding) = self.padding {
            options.padding = match padding.as_str() {
                Some("valid") => conv::Padding::Valid,
                Some("same") => conv::Padding::Same,
                Some("causal") => conv::Padding::Causal,
                _ => per_axis("padding, unless valid, same or causal,", &padding)?.into(),
            };
        }
        options.padding_mode = match self.padding_mode {
            None | Some(PaddingMode::Zeros) => conv::PaddingMode::Zeros,
            Some(PaddingMode::Reflect) => conv::PaddingMode::Reflect,
            Some(PaddingMode::Replicate) => conv::PaddingMode::Replicate,
            Some(PaddingMode::Circular) => conv::PaddingMode::Circular,
        };
        options.groups = self.groups.unwrap_or(options.groups);
        Ok(options)
    }
}

fn per_axis(name: &'static str, given: &serde_json::Value) -> Result<conv::PerAxis> {
    let each = given.as_array().map_or(std::slice::from_ref(given), Vec::as_slice);
    let counts = each.iter().map(|value| usize::try_from(value.as_u64()?).ok()).collect::<Option<Vec<_>>>();
    Ok(counts.ok_or_else(|| Failure::input(format!("{name} must be a whole number, or one for each axis")))?.into())
}
