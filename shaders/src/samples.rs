//! Specialisations that stand for all the others in checks.

use crate::{
    BlendValue, FftPass, FusedAxis, HarmonicSum, Kernel, Knob, Mix, Neural, Product, RowTile, SpectralPeaks, Variants,
    WeightGradient,
};

impl Kernel {
    /// Specialisations that between them take every branch of every template and every value of every [`Knob`].
    pub fn samples() -> Vec<Self> {
        let mut samples = Self::samples_of(&Variants::default());
        let roomy = Variants::default().with_workgroup_bytes(usize::MAX).with(Knob::Winograd, 4);
        for variants in Variants::default().neighbours().map(|(_, variants)| variants).chain(roomy) {
            let fresh = Self::samples_of(&variants).into_iter().filter(|kernel| !samples.contains(kernel));
            let mut fresh: Vec<_> = fresh.collect();
            // Each number of taps has its own transform, and subgroups serve several kernels.
            if variants[Knob::Winograd] + variants[Knob::Subgroups] == 0 {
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
        // Input channels, output channels, taps, and rows in a blend.
        let shapes = [
            [16, 32, 7, 1],
            [16, 32, 5, 2],
            [16, 32, 3, 2],
            [64, 128, 3, 1],
            [64, 64, 3, 0],
            [16, 16, 33, 0],
            [64, 64, 1, 0],
            [1, 16, 3, 1],
            [1, 1, 8, 0],
            [3, 2, 4, 0],
            [64, 1, 3, 0],
        ];
        let direct = shapes.into_iter().flat_map(|[inputs, outputs, taps, terms]| {
            let mut tile = RowTile::new(taps, true);
            (tile.terms, tile.padded, tile.windowed) = (terms, inputs == 3, inputs == 3);
            let winograd = variants[Knob::Winograd] > 0 && (2..=7).contains(&taps);
            [
                Self::Product(Product::new(tile, inputs, outputs, winograd, variants)),
                Self::WeightGradient(WeightGradient::new(tile, inputs, outputs, variants)),
            ]
        });
        let folded = RowTile { folded: 3, ..RowTile::new(7, false) };
        let direct = direct.chain([
            Self::Product(Product::new(folded, 21, 64, false, variants)),
            Self::WeightGradient(WeightGradient::new(folded, 21, 64, variants)),
        ]);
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
