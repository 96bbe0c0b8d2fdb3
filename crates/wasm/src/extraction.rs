//! A device that is open for melody extraction.

use std::cell::RefCell;

use descant::gpu::GpuStatus;
use descant::{Device, Extractor, Settings};
use js_sys::Function;
use serde::Deserialize;
use tsify::{Ts, Tsify};
use wasm_bindgen::prelude::*;

use crate::device::{DeviceChoice, DeviceUsed, why_no_webgpu};
use crate::error::Result;
use crate::values::{self, export};
use crate::workers;

/// How to open Descant.
#[derive(Default, Deserialize, Tsify)]
#[serde(default, deny_unknown_fields)]
pub struct OpenOptions {
    /// `"auto"` unless given.
    device: DeviceChoice,
    /// The workers that share long recordings on the CPU, or 1 for none. One for each core, up to 8, unless given.
    threads: Option<usize>,
}

/// An open device, from `open`. Calls on the CPU occupy their thread, so make long ones in a worker.
#[wasm_bindgen]
pub struct Descant {
    device: Device,
    threads: usize,
    /// Sends a job to a worker.
    pub(crate) share: Option<Function>,
    /// The latest one, whose tables the next recording is likely to need.
    extractor: RefCell<Option<(Settings, Extractor)>>,
}

/// Opens a device. The module must be loaded first, which `open` sees to.
#[wasm_bindgen(js_name = openDevice)]
pub async fn open_device(options: Option<Ts<OpenOptions>>, share: Option<Function>) -> Result<Descant> {
    let OpenOptions { device, threads } = values::options(options)?;
    descant::InputError::check_range("options.threads", threads.unwrap_or(1), 1..=64)?;
    let device = device.open().await?;
    let threads = if matches!(device, Device::Shared(_)) { 1 } else { workers::count(threads) };
    Ok(Descant { device, threads, share, extractor: RefCell::default() })
}

#[wasm_bindgen]
impl Descant {
    /// Where its work runs. With `"auto"` that is the CPU, unless a GPU had a part in the latest recording.
    #[wasm_bindgen(getter)]
    pub fn device(&self) -> Ts<DeviceUsed> {
        export(&match &self.device {
            Device::Shared(context) => DeviceUsed::gpu(&context.info()),
            Device::Auto => self.automatic_device(),
            _ => DeviceUsed::cpu(None),
        })
    }

    /// How many threads share a long recording. It is 1 with `"gpu"`, and outside a browser.
    #[wasm_bindgen(getter)]
    pub fn threads(&self) -> usize {
        self.threads
    }
}

impl Descant {
    fn automatic_device(&self) -> DeviceUsed {
        let reason = match self.extractor.borrow().as_ref().and_then(|(_, extractor)| extractor.gpu_status()) {
            Some(GpuStatus::Used(info)) => return DeviceUsed::gpu(&info),
            Some(GpuStatus::Abandoned(fault)) => return DeviceUsed::cpu_after(&fault),
            Some(GpuStatus::Idle) => "the GPU would have been no faster",
            Some(GpuStatus::Unproven) => "the GPU has not been checked yet",
            Some(GpuStatus::Unneeded) | None => "no recording has been long enough to need a GPU",
        };
        DeviceUsed::cpu(Some(why_no_webgpu().unwrap_or(reason).to_owned()))
    }

    pub(crate) async fn extractor(&self, settings: &Settings, salience: bool) -> Result<Extractor> {
        let extractor = match self.extractor.take() {
            Some((known, extractor)) if known == *settings => extractor,
            _ => Extractor::open(settings.clone(), self.device.clone()).await?,
        };
        self.extractor.replace(Some((settings.clone(), extractor.clone())));
        Ok(if salience { extractor.keep_salience(usize::MAX) } else { extractor })
    }
}
