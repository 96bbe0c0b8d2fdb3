//! An open device, and why it was chosen.

use descant::Device;
use descant::gpu::{DeviceInfo, GpuError};
use serde::{Deserialize, Serialize};
use tsify::Tsify;
use wasm_bindgen::prelude::*;

use crate::error::{Failure, Result};
use crate::values::field;

/// Where work should run. `"auto"` uses a real GPU while that works, and `"gpu"` takes even a software adapter.
#[derive(Clone, Copy, Default, PartialEq, Deserialize, Tsify)]
#[serde(rename_all = "lowercase")]
pub enum DeviceChoice {
    #[default]
    Auto,
    Cpu,
    Gpu,
}

/// Where work runs.
#[derive(Serialize, Tsify)]
pub struct DeviceUsed {
    #[tsify(type = "\"gpu\" | \"cpu\"")]
    kind: &'static str,
    /// In words.
    name: String,
    /// Whether it only imitates a GPU. Its times say nothing about one.
    software: bool,
    /// Why `"auto"` uses no GPU.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[tsify(optional)]
    reason: Option<String>,
}

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = console)]
    fn warn(message: &str);
}

impl DeviceChoice {
    /// Opens the GPU only if it was asked for by name.
    pub(crate) async fn open(self) -> Result<Device> {
        match self {
            Self::Auto => Ok(Device::Auto),
            Self::Cpu => Ok(Device::Cpu),
            Self::Gpu => match Device::Gpu.resolve().await {
                Err(descant::Error::Gpu(GpuError::NoAdapter)) => Err(Failure::gpu(why_no_gpu())),
                outcome => Ok(outcome?),
            },
        }
    }
}

impl DeviceUsed {
    pub(crate) fn cpu(reason: Option<String>) -> Self {
        Self { kind: "cpu", name: "CPU (WebAssembly SIMD)".to_owned(), software: false, reason }
    }

    pub(crate) fn gpu(info: &DeviceInfo) -> Self {
        let kind = if info.software { "software adapter" } else { "GPU" };
        // Browsers often withhold the product's name.
        let name = format!("{kind} (WebGPU{}{})", if info.name.is_empty() { "" } else { ", " }, info.name);
        Self { kind: "gpu", name, software: info.software, reason: None }
    }

    /// The CPU, after `"auto"` has given up a GPU or found none.
    pub(crate) fn cpu_after(fault: &GpuError) -> Self {
        Self::cpu(Some(if is_absence(fault) { why_no_gpu().to_owned() } else { fault.to_string() }))
    }
}

/// Tells the console that `"auto"` has given up a GPU.
pub(crate) fn report(fault: &GpuError) {
    if !is_absence(fault) {
        warn(&format!("Descant went on with the CPU, because {fault}"));
    }
}

/// wgpu asks for every limit that it knows, and a browser that lacks one of them refuses to open its GPU. Firefox before
/// 151 does so. That is the same as having no GPU, and no fault.
fn is_absence(fault: &GpuError) -> bool {
    matches!(fault, GpuError::NoAdapter | GpuError::Open(_))
}

fn why_no_gpu() -> &'static str {
    why_no_webgpu().unwrap_or("this browser offers no usable GPU through WebGPU")
}

/// What can be told without asking for an adapter.
pub(crate) fn why_no_webgpu() -> Option<&'static str> {
    let global = js_sys::global();
    if field(&global, "isSecureContext") == JsValue::FALSE {
        Some("WebGPU needs a page served over HTTPS or from localhost")
    } else {
        field(&field(&global, "navigator"), "gpu").is_undefined().then_some("this browser has no WebGPU")
    }
}
