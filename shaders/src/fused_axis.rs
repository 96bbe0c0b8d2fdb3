//! The specialisations of `wgsl/conv/fused_axis.wgsl`.

use askama::Template;

use crate::radices::MAX_INVOCATIONS;
use crate::workgroup_fft::{Seat, Transform};
use crate::{Knob, Variants, WorkgroupFft};

/// The middle of a 2-D or 3-D FFT convolution in one trip through memory: both sources' transforms along the outermost
/// axis, the mixing of channels, and the inverse along that axis.
///
/// A *crew* of invocations makes a tile of rows and columns of the product, at one frequency of the other axes. It has
/// one *team* of lanes for each row and for each column.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Template)]
#[template(path = "conv/fused_axis.wgsl")]
pub struct FusedAxis {
    fft: WorkgroupFft,
    rows: usize,
    columns: usize,
}

impl FusedAxis {
    /// The tile that does the fewest transforms of `size` points for a product of so many rows, columns and terms.
    /// There is none if a workgroup cannot hold two lines.
    pub fn new(size: usize, [rows, columns, depth]: [usize; 3], variants: &Variants) -> Option<Self> {
        const LONGEST_SIDE: usize = 16;
        let fft = (size <= WorkgroupFft::MAX_SIZE).then(|| WorkgroupFft::new(size, variants[Knob::FftRadix]))?;
        let most_teams = fft.clone().with_lines(MAX_INVOCATIONS, 1).lines;
        // An invocation holds its part of one line, and of each of its team's sums.
        let most_sums = (4 * variants[Knob::FftRadix] / fft.points).max(2) - 1;
        let tiles = (1..=rows.min(LONGEST_SIDE))
            .flat_map(|rows| (1..=columns.min(LONGEST_SIDE)).map(move |columns| [rows, columns]));
        let [rows, columns] = tiles
            .filter(|&tile| tile[0] + tile[1] <= most_teams && sums(tile) <= most_sums)
            .min_by_key(|&tile| transforms(tile, [rows, columns, depth]))?;
        let teams = rows + columns;
        let crews = (2 * variants[Knob::FftWorkgroup] / fft.lanes).min(most_teams) / teams;
        Some(Self { fft: fft.with_lines(crews.max(1) * teams, 1), rows, columns })
    }

    /// The rows and columns of a crew.
    pub fn tile(&self) -> [usize; 2] {
        [self.rows, self.columns]
    }

    /// The crews in a workgroup.
    pub fn crews(&self) -> usize {
        self.fft.lines / (self.rows + self.columns)
    }

    /// The lines that it transforms at each frequency of the other axes, for a product of so many rows, columns and
    /// terms. Those that several crews repeat, and those that idle teams wait for, are included.
    pub fn transforms(&self, product: [usize; 3]) -> u64 {
        transforms(self.tile(), product)
    }

    /// The twiddle factors that the kernel reads.
    pub fn twiddles(&self) -> Vec<[f32; 2]> {
        self.fft.twiddles_both_ways()
    }

    fn sums(&self) -> usize {
        sums(self.tile())
    }

    /// The registers of every invocation that workgroup memory holds at once.
    fn round(&self) -> usize {
        let (registers, room) = (self.fft.outputs().len(), WorkgroupFft::MAX_SIZE / (2 * self.invocations()));
        registers.div_ceil(registers.div_ceil(room))
    }

    fn invocations(&self) -> usize {
        self.fft.lines * self.fft.lanes
    }

    pub(crate) fn samples(variants: &Variants) -> Vec<Self> {
        let shapes = [(280, [4, 8, 8]), (64, [2, 4, 4]), (1120, [1, 1, 1])];
        shapes.into_iter().filter_map(|(size, product)| Self::new(size, product, variants)).collect()
    }
}

/// The sums that each team of a crew holds.
fn sums([rows, columns]: [usize; 2]) -> usize {
    (rows * columns).div_ceil(rows + columns)
}

fn transforms(tile: [usize; 2], [rows, columns, depth]: [usize; 3]) -> u64 {
    let counts = [rows.div_ceil(tile[0]), columns.div_ceil(tile[1]), tile[0] + tile[1], depth + sums(tile)];
    counts.into_iter().fold(1, |product: u64, count| product.saturating_mul(count as u64))
}
