//! The specialisations of `wgsl/fft/pass.wgsl`.

use askama::Template;

use crate::radices::MAX_INVOCATIONS;
use crate::workgroup_fft::{Mirrors, Seat, Transform};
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
    /// The tiles of a convolution, folded along time. Their twists are the factors of their side of the pass.
    Tiles,
    /// The same, where time has zero padding and is neither spread nor flipped.
    PlainTiles,
}

impl Access {
    /// The floats in one of its values.
    pub fn floats(self) -> usize {
        if matches!(self, Self::Complex | Self::Hermitian) { 2 } else { 1 }
    }

    /// Whether it is the tiles of a convolution.
    pub fn tiled(self) -> bool {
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

/// What lies side by side in the memory that a pass reads and writes. Neighbouring invocations take the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Neighbours {
    /// The points of a line.
    Points,
    /// The same point of several lines.
    Lines,
    /// Points on one side of the pass, and lines on the other.
    Both,
}

/// One pass of an FFT.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Template)]
#[template(path = "fft/pass.wgsl")]
pub struct FftPass {
    /// The transform that it does within a workgroup.
    pub fft: WorkgroupFft,
    /// The layout of the pass's source.
    pub load: Access,
    /// The layout of the pass's result.
    pub store: Access,
    /// The work that the pass does beside its transform.
    pub middle: Middle,
    /// Whether each point read is multiplied by a table.
    pub load_factors: bool,
    /// The same for each point written.
    pub store_factors: bool,
}

impl FftPass {
    /// A long transform's roots of unity are products of this many fine ones and some coarse ones.
    pub const ROOT_SPLIT: usize = 4096;

    /// A plain complex pass of `size` points.
    pub fn new(size: usize, neighbours: Neighbours, variants: &Variants) -> Self {
        // Four complex values fill a 32-byte sector of memory, and so do the 8 floats that each of four lines then reads.
        const SECTOR_LINES: usize = 4;
        let fft = WorkgroupFft::new(size, variants[Knob::FftRadix]);
        // Small workgroups fill a GPU better, but lanes that are no power of two fill larger ones more evenly.
        let lines = variants[Knob::FftWorkgroup] * if fft.lanes.is_power_of_two() { 1 } else { 2 } / fft.lanes;
        let fft = match neighbours {
            Neighbours::Points => fft.with_lines(lines, 1),
            Neighbours::Lines => fft.with_lines(MAX_INVOCATIONS, MAX_INVOCATIONS),
            Neighbours::Both => fft.with_lines(lines.max(SECTOR_LINES), SECTOR_LINES),
        };
        let (load, store, middle) = (Access::Complex, Access::Complex, Middle::Plain);
        Self { fft, load, store, middle, load_factors: false, store_factors: false }
    }

    /// The lines that a workgroup transforms.
    pub fn lines(&self) -> usize {
        self.fft.lines
    }

    /// The start of its table.
    pub fn twiddles(&self) -> Vec<[f32; 2]> {
        if self.middle == Middle::Filter { self.fft.twiddles_both_ways() } else { self.fft.twiddles() }
    }

    /// The transform whose results are stored.
    fn last_transform(&self) -> WorkgroupFft {
        if self.middle == Middle::Filter { self.fft.reversed() } else { self.fft.clone() }
    }

    pub(crate) fn samples(variants: &Variants) -> Vec<Self> {
        use {Access::*, Middle::*, Neighbours::*};
        let shapes = [
            (4096, Points, Real, Complex, Unpair, false),
            (1024, Lines, Frames, Complex, Unpair, true),
            (4096, Points, Complex, Complex, Plain, false),
            (256, Lines, Complex, Complex, Twiddle, true),
            (512, Points, Hermitian, Real, Plain, true),
            (2048, Points, PlainTiles, Complex, Plain, true),
            (128, Points, Tiles, Complex, Plain, true),
            (2048, Points, Complex, Tiles, Plain, true),
            (4096, Points, PlainTiles, PlainTiles, Filter, true),
            (8, Lines, Complex, Complex, Plain, false),
            (1, Points, Real, Complex, Plain, false),
            (200, Lines, Frames, Complex, Unpair, true),
            (441, Points, Complex, Complex, Plain, false),
            (210, Lines, Complex, Complex, Twiddle, false),
            (3969, Points, Real, Complex, Unpair, false),
            (140, Both, PlainTiles, Complex, Plain, true),
            (128, Both, Complex, PlainTiles, Plain, true),
            (2304, Points, PlainTiles, PlainTiles, Filter, true),
        ];
        let sample = |(size, neighbours, load, store, middle, factors)| Self {
            load,
            store,
            middle,
            load_factors: factors,
            store_factors: factors,
            ..Self::new(size, neighbours, variants)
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
