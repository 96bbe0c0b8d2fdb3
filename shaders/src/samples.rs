//! Specialisations that stand for all the others in checks.

use crate::{BlendValue, FftPass, FusedAxis, HarmonicSum, Kernel, Knob, Mix, Neural, SpectralPeaks, Variants, direct};

impl Kernel {
    /// Specialisations that between them take every branch of every template and every value of every [`Knob`].
    pub fn samples() -> Vec<Self> {
        let mut samples = Self::samples_of(&Variants::default());
        let roomy = (Knob::ProductWorkgroup, Variants::default().with_workgroup_bytes(usize::MAX));
        for (knob, variants) in Variants::default().neighbours().chain([roomy]) {
            let fresh = Self::samples_of(&variants).into_iter().filter(|kernel| !samples.contains(kernel));
            let mut fresh: Vec<_> = fresh.collect();
            // Each number of taps has its own transform, and subgroups serve several kernels.
            if !matches!(knob, Knob::Winograd | Knob::Subgroups) {
                fresh.truncate(1);
            }
            samples.extend(fresh);
        }
        samples
    }

    /// The kernels of a range of shapes under `variants`.
    pub fn samples_of(variants: &Variants) -> Vec<Self> {
        let peaks = [(1024, 2048, 642), (2048, 8192, 930), (8192, 8192, 4095), (201, 256, 100)]
            .map(|(frame, fft, top)| Self::SpectralPeaks(SpectralPeaks::new(frame, fft, top, variants)));
        let sums = [(800, false), (1280, true)].map(|(bins, dense)| Self::HarmonicSum(HarmonicSum::new(bins, dense)));
        let direct = direct::samples(variants);
        let mixes = [(16, 16), (9, 2), (1, 1)].map(|(rows, columns)| Self::Mix(Mix::new(rows, columns, 64, variants)));
        let blends = [BlendValue::Real, BlendValue::Magnitude, BlendValue::Power].map(|value| Self::Blend { value });
        let subgroups = variants[Knob::Subgroups] > 0;
        let rest = [
            Self::OverlapAdd {},
            Self::DelayLine {},
            Self::Fold {},
            Self::Reduce { dot: false, subgroups },
            Self::Reduce { dot: true, subgroups },
            Self::AddParts {},
            Self::Copy {},
            Self::MultiplyAdd {},
        ];
        let passes = FftPass::samples(variants).into_iter().map(Self::FftPass);
        let passes = passes.chain(FusedAxis::samples(variants).into_iter().map(Self::FusedAxis));
        let melody = peaks.into_iter().chain(sums).chain(Neural::samples(variants).map(Self::Neural));
        melody.chain(passes).chain(direct).chain(mixes).chain(blends).chain(rest).collect()
    }
}
