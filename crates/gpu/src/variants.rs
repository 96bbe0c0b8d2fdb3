//! Which variants a device can run, and which it starts with.

use descant_core::Error;
use descant_shaders::{Kernel, Knob, Variants};

use crate::{Context, Result};

const AMD: u32 = 0x1002;
const APPLE: u32 = 0x106b;
const MESA_SOFTWARE: u32 = 0x10005;
const NVIDIA: u32 = 0x10de;

/// How a vendor's GPUs depart from the portable variants. These follow from the registers that an invocation may use
/// before it spills, and not from timings.
fn preferences(vendor: u32) -> &'static [(Knob, usize)] {
    match vendor {
        AMD | NVIDIA => &[(Knob::Subgroups, 1)],
        APPLE => &[
            (Knob::Winograd, 0),
            (Knob::GradientChannels, 4),
            (Knob::MixTile, 4),
            (Knob::NeuralCells, 1),
            (Knob::Subgroups, 1),
        ],
        MESA_SOFTWARE => &[],
        // Intel's and phones' GPUs have few registers. Browsers report no vendor, so theirs may be a phone's too, and
        // a small tile on a large GPU loses far less than a spilled one on a small GPU.
        _ => &[
            (Knob::ProductChannels, 4),
            (Knob::GradientChannels, 4),
            (Knob::MixTile, 4),
            (Knob::FftRadix, 8),
            (Knob::PeaksRadix, 8),
            (Knob::NeuralCells, 1),
        ],
    }
}

impl Context {
    /// The variants of the kernels that plans made with this context use.
    pub fn variants(&self) -> &Variants {
        &self.variants
    }

    /// The variants that the device's limits, features and vendor suggest.
    pub fn default_variants(&self) -> Variants {
        let info = self.device().adapter_info();
        let vendor = if info.name.starts_with("Apple") { APPLE } else { info.vendor };
        let prefer = |variants: Variants, &(knob, value): &(Knob, usize)| {
            variants.with(knob, value).filter(|changed| self.supports(changed)).unwrap_or(variants)
        };
        preferences(vendor).iter().fold(Variants::default().with_workgroup_bytes(self.workgroup_bytes()), prefer)
    }

    /// Whether the device has what `variants` need.
    pub fn supports(&self, variants: &Variants) -> bool {
        self.offers(variants[Knob::Subgroups] > 0, variants.workgroup_bytes())
    }

    /// A clone that uses `variants`. Both share their tensors.
    pub fn with_variants(&self, variants: Variants) -> Result<Self> {
        if !self.supports(&variants) {
            return Err(Error::parameter("variants", "within the device's features and limits", variants).into());
        }
        let mut context = self.clone();
        context.variants = variants.into();
        Ok(context)
    }

    /// Compiles `kernel`, and returns true. It returns false if the device lacks what the kernel needs.
    pub async fn compile(&self, kernel: &Kernel) -> Result<bool> {
        let runs = self.offers(kernel.needs_subgroups(), kernel.workgroup_bytes());
        self.checked(|| runs.then(|| self.pipeline(kernel)).is_some()).await
    }

    fn workgroup_bytes(&self) -> usize {
        (self.device().limits().max_compute_workgroup_storage_size as usize).max(Variants::PORTABLE_WORKGROUP_BYTES)
    }

    fn offers(&self, subgroups: bool, workgroup_bytes: usize) -> bool {
        // A browser wants a directive for subgroups that naga refuses, so the kernels leave it out.
        let has_subgroups = self.device().features().contains(wgpu::Features::SUBGROUP)
            && self.info().backend != wgpu::Backend::BrowserWebGpu;
        (has_subgroups || !subgroups) && workgroup_bytes <= self.workgroup_bytes()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_preference_is_a_value_of_its_knob() {
        let all = [AMD, APPLE, NVIDIA, 0].map(preferences);
        assert!(all.iter().all(|list| !list.is_empty()));
        assert!(all.concat().iter().all(|(knob, value)| knob.values().contains(value)));
    }

    #[test]
    fn a_gpu_of_no_known_vendor_gets_smaller_tiles() {
        for knob in [Knob::ProductChannels, Knob::GradientChannels, Knob::MixTile, Knob::FftRadix, Knob::NeuralCells] {
            let lowered = |&(own, value): &(Knob, usize)| own == knob && value < Variants::default()[knob];
            assert!(preferences(0).iter().any(lowered), "{knob:?}");
        }
    }
}
