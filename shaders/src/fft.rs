//! The specialisations of `wgsl/fft/pass.wgsl`.

use askama::Template;

use crate::workgroup_fft::{Mirrors, Transform};
use crate::{Knob, Variants, WorkgroupFft, window};

/// What a pass reads or writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Access {
    /// Complex values.
    Complex,
    /// Real values.
    Real,
    /// The lower half of a real signal's spectrum. Only read.
    Hermitian,
    /// Overlapping frames of a real signal that is reflected at its ends. Only read.
    Frames,
    /// Pairs of tiles of a convolution.
    Tiles,
    /// The same, where time has zero padding and is neither spread nor flipped.
    PlainTiles,
}

impl Access {
    /// The floats in one of its values.
    pub fn floats(self) -> usize {
        if matches!(self, Self::Complex | Self::Hermitian) { 2 } else { 1 }
    }

    fn tiled(self) -> bool {
        matches!(self, Self::Tiles | Self::PlainTiles)
    }

    /// The WGSL type of a value that is read.
    fn source_kind(self) -> &'static str {
        if self.floats() == 2 { "vec2f" } else { "f32" }
    }

    /// The WGSL type of a value that is written.
    fn result_kind(self) -> &'static str {
        if self == Self::Complex { "vec2f" } else { "f32" }
    }
}

/// What a pass does beside its transform.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Middle {
    /// Nothing.
    Plain,
    /// It follows other passes of a long transform, and applies the twiddles between them.
    Twiddle,
    /// It transforms real samples in pairs, and separates them.
    Unpair,
    /// It multiplies by a spectrum and transforms back: a whole convolution in one trip through memory.
    Filter,
}

/// One pass of an FFT.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Template)]
#[template(path = "fft/pass.wgsl")]
pub struct FftPass {
    /// The transform that it does within a workgroup.
    pub fft: WorkgroupFft,
    /// What it reads.
    pub load: Access,
    /// What it writes.
    pub store: Access,
    /// What else it does.
    pub middle: Middle,
    /// Whether each point read is multiplied by a table.
    pub load_factors: bool,
    /// The same for each point written.
    pub store_factors: bool,
    /// Whether neighbouring lines, and not neighbouring points, lie side by side.
    pub across: bool,
    lines: usize,
}

impl FftPass {
    /// A long transform's roots of unity are products of this many fine ones and some coarse ones.
    pub const ROOT_SPLIT: usize = 4096;

    /// A plain complex pass of `size` points.
    pub fn new(size: usize, across: bool, variants: &Variants) -> Self {
        let fft = WorkgroupFft::new(size, variants[Knob::FftRadix]);
        // Strided lines want many neighbours, so that loads are whole. Otherwise small workgroups fill a GPU better.
        let lines = (if across { 256 } else { variants[Knob::FftWorkgroup] } / fft.lanes()).max(1);
        let (load, store, middle) = (Access::Complex, Access::Complex, Middle::Plain);
        Self { fft, load, store, middle, load_factors: false, store_factors: false, across, lines }
    }

    /// The lines that a workgroup transforms.
    pub fn lines(&self) -> usize {
        self.lines
    }

    pub(crate) fn samples(variants: &Variants) -> Vec<Self> {
        use {Access::*, Middle::*};
        let shapes = [
            (4096, false, Real, Complex, Unpair, false),
            (1024, true, Frames, Complex, Unpair, true),
            (4096, false, Complex, Complex, Plain, false),
            (256, true, Complex, Complex, Twiddle, true),
            (512, false, Hermitian, Real, Plain, true),
            (2048, false, PlainTiles, Complex, Plain, false),
            (128, false, Tiles, Complex, Plain, false),
            (2048, false, Complex, Tiles, Plain, false),
            (4096, false, PlainTiles, PlainTiles, Filter, false),
            (8, true, Complex, Complex, Plain, false),
            (1, false, Real, Complex, Plain, false),
        ];
        let sample = |(size, across, load, store, middle, factors)| Self {
            load,
            store,
            middle,
            load_factors: factors,
            store_factors: factors,
            ..Self::new(size, across, variants)
        };
        shapes.into_iter().map(sample).collect()
    }
}

/// The parameters of a strided array.
#[derive(Template)]
#[template(path = "fft/array.wgsl", block = "fields")]
struct ArrayFields {
    name: &'static str,
}

/// The parameters of an operand's tiles.
#[derive(Template)]
#[template(path = "fft/tiles.wgsl", block = "fields")]
struct TileFields {
    name: &'static str,
}

/// The functions that find a tile's lines and points in an operand.
#[derive(Template)]
#[template(path = "fft/tiles.wgsl", block = "locate")]
struct TileLocator {
    name: &'static str,
    plain: bool,
    one_column: bool,
}
