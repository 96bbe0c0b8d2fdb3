//! The choices that change a kernel's speed and not its meaning.

use std::fmt;
use std::ops::Index;

/// One such choice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Knob {
    /// The results in a tile of Winograd's transform. With 0, `Auto` never chooses Winograd.
    Winograd,
    /// The channels that an invocation sums in a direct convolution or its input gradient.
    ProductChannels,
    /// The invocations in its workgroup.
    ProductWorkgroup,
    /// The output channels that an invocation sums in a direct weight gradient.
    GradientChannels,
    /// The invocations in its workgroup.
    GradientWorkgroup,
    /// The points of an FFT that an invocation holds.
    FftRadix,
    /// The least invocations in its workgroup.
    FftWorkgroup,
    /// The side of an invocation's tile when spectra are mixed.
    MixTile,
    /// The floats in each of its loads.
    MixVector,
    /// The invocations in its workgroup.
    MixWorkgroup,
    /// The radix of the melody analysis's FFT.
    PeaksRadix,
    /// The frames of one bin that an invocation sums in a layer of the salience network.
    NeuralCells,
    /// The most invocations in its workgroup, which covers all the bins.
    NeuralWorkgroup,
    /// Whether sums over a workgroup use subgroup operations (1) or workgroup memory alone (0).
    Subgroups,
    /// The percentage by which `Auto` scales the cost of direct convolution, to weigh it against the FFT.
    DirectCost,
}

impl Knob {
    /// Every knob. The choice between algorithms comes last, as it depends on the others.
    pub const ALL: [Self; 15] = [
        Self::Winograd,
        Self::ProductChannels,
        Self::ProductWorkgroup,
        Self::GradientChannels,
        Self::GradientWorkgroup,
        Self::FftRadix,
        Self::FftWorkgroup,
        Self::MixTile,
        Self::MixVector,
        Self::MixWorkgroup,
        Self::PeaksRadix,
        Self::NeuralCells,
        Self::NeuralWorkgroup,
        Self::Subgroups,
        Self::DirectCost,
    ];

    fn describe(self) -> (&'static str, &'static [usize]) {
        match self {
            Self::Winograd => ("winograd", &[4, 0, 2]),
            Self::ProductChannels => ("product_channels", &[8, 4, 16]),
            Self::ProductWorkgroup => ("product_workgroup", &[128, 64, 256]),
            Self::GradientChannels => ("gradient_channels", &[8, 4]),
            Self::GradientWorkgroup => ("gradient_workgroup", &[128, 64, 256]),
            Self::FftRadix => ("fft_radix", &[16, 8, 4]),
            Self::FftWorkgroup => ("fft_workgroup", &[64, 128, 256]),
            Self::MixTile => ("mix_tile", &[8, 4]),
            Self::MixVector => ("mix_vector", &[2, 4]),
            Self::MixWorkgroup => ("mix_workgroup", &[128, 64, 256]),
            Self::PeaksRadix => ("peaks_radix", &[16, 8, 4]),
            Self::NeuralCells => ("neural_cells", &[2, 4, 1]),
            Self::NeuralWorkgroup => ("neural_workgroup", &[256, 128, 64]),
            Self::Subgroups => ("subgroups", &[0, 1]),
            Self::DirectCost => ("direct_cost", &[100, 50, 200, 25, 400, 12, 800]),
        }
    }

    /// The knob's name in stores and reports.
    pub fn name(self) -> &'static str {
        self.describe().0
    }

    /// The values that the knob may take. The first is the base default.
    pub fn values(self) -> &'static [usize] {
        self.describe().1
    }
}

/// A value for each [`Knob`]. The default runs on every WebGPU device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Variants {
    values: [usize; Knob::ALL.len()],
    workgroup_bytes: usize,
}

impl Default for Variants {
    fn default() -> Self {
        Self { values: Knob::ALL.map(|knob| knob.values()[0]), workgroup_bytes: Self::PORTABLE_WORKGROUP_BYTES }
    }
}

impl Variants {
    /// The workgroup memory of every WebGPU device.
    pub const PORTABLE_WORKGROUP_BYTES: usize = 16 << 10;

    /// With one knob changed, if `value` is among [its values](Knob::values).
    pub fn with(mut self, knob: Knob, value: usize) -> Option<Self> {
        self.values[knob as usize] = value;
        knob.values().contains(&value).then_some(self)
    }

    /// For a device with so much workgroup memory. Beyond 32 KiB, too few workgroups would run at once.
    #[must_use]
    pub fn with_workgroup_bytes(self, bytes: usize) -> Self {
        Self { workgroup_bytes: bytes.clamp(Self::PORTABLE_WORKGROUP_BYTES, 32 << 10), ..self }
    }

    /// The workgroup memory that tiles may fill.
    pub fn workgroup_bytes(&self) -> usize {
        self.workgroup_bytes
    }

    /// Each way to change one knob.
    pub fn neighbours(self) -> impl Iterator<Item = (Knob, Self)> {
        let others = move |knob: Knob| {
            let values = knob.values().iter().filter(move |&&value| value != self[knob]);
            values.filter_map(move |&value| Some((knob, self.with(knob, value)?)))
        };
        Knob::ALL.into_iter().flat_map(others)
    }
}

impl Index<Knob> for Variants {
    type Output = usize;

    fn index(&self, knob: Knob) -> &usize {
        &self.values[knob as usize]
    }
}

impl fmt::Display for Variants {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&Knob::ALL.map(|knob| format!("{}={}", knob.name(), self[knob])).join(" "))
    }
}
