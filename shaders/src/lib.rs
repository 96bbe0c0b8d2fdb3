//! Descant's WGSL. A kernel is a template in `wgsl/`, so that register tiles and butterflies can be written out in the
//! source; a [`Kernel`] names one specialisation of it, and renders it.

mod salience;
mod workgroup_fft;

use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior};
use serde::Serialize;

pub use crate::salience::{HarmonicSum, SpectralPeaks};
pub use crate::workgroup_fft::WorkgroupFft;

macro_rules! templates {
    ($($name:literal),* $(,)?) => { &[$(($name, include_str!(concat!("../wgsl/", $name, ".wgsl")))),*] };
}

const TEMPLATES: &[(&str, &str)] =
    templates!["shared/fft", "shared/vertex", "salience/spectral_peaks", "salience/harmonic_sum"];

/// One specialisation of one kernel. Its entry point is `main`, and its bindings are numbered from 0 in group 0.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Kernel {
    /// From samples to spectral peaks.
    SpectralPeaks(SpectralPeaks),
    /// From spectral peaks to salience and its peaks.
    HarmonicSum(HarmonicSum),
}

impl Kernel {
    /// The template's path under `wgsl/`, without its extension.
    pub fn name(&self) -> &'static str {
        match self {
            Self::SpectralPeaks(_) => "salience/spectral_peaks",
            Self::HarmonicSum(_) => "salience/harmonic_sum",
        }
    }

    /// The complete WGSL module.
    pub fn source(&self) -> String {
        self.render().unwrap_or_else(|error| unreachable!("the built-in template {} is broken: {error:#}", self.name()))
    }

    fn render(&self) -> Result<String, minijinja::Error> {
        let mut environment = Environment::new();
        environment.set_undefined_behavior(UndefinedBehavior::Strict);
        environment.set_syntax(SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build()?);
        environment.set_loader(|wanted| {
            Ok(TEMPLATES.iter().find(|(name, _)| *name == wanted).map(|(_, text)| text.to_string()))
        });
        environment.get_template(self.name())?.render(Serde(self))
    }

    /// Specialisations that between them take every branch of every template, for checks that need no device.
    pub fn samples() -> Vec<Self> {
        let peaks = [(1024, 2048, 642), (2048, 8192, 930), (8192, 8192, 4095), (201, 256, 100)]
            .map(|(frame, fft, top)| Self::SpectralPeaks(SpectralPeaks::new(frame, fft, top)));
        let sums = [(800, false), (1280, true)].map(|(bins, dense)| Self::HarmonicSum(HarmonicSum::new(bins, dense)));
        peaks.into_iter().chain(sums).collect()
    }
}
