//! What differs between the methods before any device is chosen.

use std::sync::Arc;

use descant_core::melody::{Method, Settings};
use descant_core::neural::Model;
use descant_core::salience::{Framing, SaliencePlan};

use crate::Result;

pub(super) enum Plan {
    Classic(Arc<SaliencePlan>),
    Neural(Model),
}

impl Plan {
    pub(super) fn new(settings: &Settings) -> Result<Self> {
        settings.check()?;
        Ok(match settings.method {
            Method::Classic => Self::Classic(Arc::new(SaliencePlan::new(settings.salience.clone())?)),
            Method::Neural => Self::Neural(settings.model.clone().unwrap_or_default()),
        })
    }

    pub(super) fn framing(&self) -> Framing {
        match self {
            Self::Classic(plan) => plan.framing(),
            Self::Neural(model) => model.framing(),
        }
    }

    /// About how long one CPU thread takes over a second of audio.
    #[cfg(feature = "gpu")]
    pub(super) fn cpu_seconds(&self) -> f64 {
        let slowdown = if cfg!(target_arch = "wasm32") { 3.0 } else { 1.0 };
        slowdown
            * match self {
                Self::Classic(plan) => 1.25e-9 * plan.settings.fft_size as f64 * 1000.0 / plan.settings.hop_ms,
                Self::Neural(_) => 2.7e-3,
            }
    }
}
