//! An open device, and why it was chosen.

use descant::Device;
use descant::gpu::{DeviceInfo, GpuError};
use serde::{Deserialize, Serialize};
use tsify::Tsify;
use wasm_bindgen::prelude::*;

use crate::error::{Failure, Result};
use crate::values::field;

/// Where work should run. `"auto"` is a real GPU if there is one, and `"gpu"` takes even a software adapter.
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
    /// Why no GPU is used, if `"auto"` found none.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[tsify(optional)]
    reason: Option<&'static str>,
}

pub(crate) struct Opened {
    pub(crate) device: Device,
    pub(crate) used: DeviceUsed,
}

impl Opened {
    pub(crate) async fn new(choice: DeviceChoice) -> Result<Self> {
        let wanted = match choice {
            DeviceChoice::Auto => Device::Auto,
            DeviceChoice::Cpu => Device::Cpu,
            DeviceChoice::Gpu => Device::Gpu,
        };
        let device = match wanted.resolve().await {
            Err(descant::Error::Gpu(GpuError::NoAdapter)) => return Err(Failure::gpu(why_no_gpu())),
            outcome => outcome?,
        };
        let used = match &device {
            Device::Shared(context) => describe(&context.info()),
            _ => {
                let reason = (choice == DeviceChoice::Auto).then(why_no_gpu);
                DeviceUsed { kind: "cpu", name: "CPU (WebAssembly SIMD)".to_owned(), software: false, reason }
            }
        };
        Ok(Self { device, used })
    }
}

fn describe(info: &DeviceInfo) -> DeviceUsed {
    let kind = if info.software { "software adapter" } else { "GPU" };
    // Browsers often withhold the product's name.
    let name = format!("{kind} (WebGPU{}{})", if info.name.is_empty() { "" } else { ", " }, info.name);
    DeviceUsed { kind: "gpu", name, software: info.software, reason: None }
}

fn why_no_gpu() -> &'static str {
    let global = js_sys::global();
    if field(&global, "isSecureContext") == JsValue::FALSE {
        "WebGPU needs a page served over HTTPS or from localhost"
    } else if field(&field(&global, "navigator"), "gpu").is_undefined() {
        "this browser has no WebGPU"
    } else {
        "this browser offers no GPU through WebGPU"
    }
}
