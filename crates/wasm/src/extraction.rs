//! A device that is open for melody extraction.

use std::cell::RefCell;

use descant::{Extractor, Settings};
use tsify::Ts;
use wasm_bindgen::prelude::*;

use crate::device::{DeviceUsed, OpenOptions, Opened};
use crate::error::Result;
use crate::values::export;

/// An open device, from `open`. Calls on the CPU occupy their thread, so make long ones in a worker.
#[wasm_bindgen]
pub struct Descant {
    opened: Opened,
    /// The latest one, whose tables the next recording is likely to need.
    extractor: RefCell<Option<(Settings, Extractor)>>,
}

/// Opens a device. The module must be loaded first, which `open` sees to.
#[wasm_bindgen(js_name = openDevice)]
pub async fn open_device(options: Option<Ts<OpenOptions>>) -> Result<Descant> {
    Ok(Descant { opened: Opened::new(options).await?, extractor: RefCell::default() })
}

#[wasm_bindgen]
impl Descant {
    /// Where its work runs.
    #[wasm_bindgen(getter)]
    pub fn device(&self) -> Ts<DeviceUsed> {
        export(&self.opened.used)
    }
}

impl Descant {
    pub(crate) async fn extractor(&self, settings: &Settings) -> Result<Extractor> {
        let extractor = match self.extractor.take() {
            Some((known, extractor)) if known == *settings => extractor,
            _ => Extractor::open(settings.clone(), self.opened.device.clone()).await?,
        };
        self.extractor.replace(Some((settings.clone(), extractor.clone())));
        Ok(extractor)
    }
}
