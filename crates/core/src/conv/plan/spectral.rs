//! FFT convolution by overlap-save. Every pass is one matrix product for each frequency:
//!
//! `target[row, column] = inverse(sum over depth of first[row, depth] * conjugate(second[column, depth]))`
//!
//! Each real tile is *folded* along one axis into a complex tile of half the size: place `j` becomes
//! `(x[j] + i x[j + n]) * exp(i pi j / 2n)`, where `2n` is the tile's length on that axis. A product of the spectra of
//! folded tiles is a negacyclic convolution along that axis, which overlap-save can use as well as a cyclic one. So no
//! transform is half empty, no step has to separate spectra, and no two tiles share their rounding or their NaNs.

use std::f64::consts::FRAC_PI_2;
use std::ops::Range;

use crate::conv::PaddingMode;

/// How the places in a tile map to one axis of a tensor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TileMap {
    /// The distance from one tile to the next.
    pub hop: usize,
    /// The position of tile 0's first place.
    pub start: isize,
    /// Places from here on are zeros, or are not stored.
    pub extent: usize,
    /// The tensor's samples lie this many positions apart, with zeros between.
    pub spread: usize,
    /// The tensor's length.
    pub len: usize,
    /// Whether it runs backwards.
    pub flipped: bool,
    /// The values that lie beyond the ends of the axis.
    pub mode: PaddingMode,
}

impl TileMap {
    /// The position of a tile's first place.
    #[inline(always)]
    pub fn origin(&self, tile: usize) -> isize {
        (tile * self.hop) as isize + self.start
    }

    /// The sample at a place below the extent, if there is one.
    #[inline(always)]
    pub fn index(&self, tile: usize, place: usize) -> Option<usize> {
        let mut position = self.origin(tile) + place as isize;
        if self.spread > 1 {
            position = (position % self.spread as isize == 0).then_some(position / self.spread as isize)?;
        }
        self.mode.resolve(position, self.len).map(|index| if self.flipped { self.len - 1 - index } else { index })
    }

    /// The places outside which none of `tiles` tiles has a sample. The range is never empty.
    pub fn occupied(&self, tiles: usize) -> Range<usize> {
        if self.mode != PaddingMode::Zeros {
            return 0..self.extent;
        }
        let start = (-self.origin(tiles - 1)).clamp(0, self.extent as isize - 1);
        let end = ((self.len - 1) * self.spread + 1) as isize - self.start;
        start as usize..end.clamp(start + 1, self.extent as isize) as usize
    }
}

/// One index of the matrix product: channels, or the tiles of all batch items.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Index {
    /// The tiles along it.
    pub count: usize,
    /// The tiles that share a place in the tensor; 1 for channels.
    pub tiles: usize,
    /// The step in the tensor from one such place to the next.
    pub stride: usize,
}

/// How a tensor is cut into tiles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operand {
    /// The tiling of each spatial axis.
    pub maps: [TileMap; 3],
    /// The tensor's two indices in the matrix product.
    pub indices: [Index; 2],
    /// The step from one group of channels to the next.
    pub group_stride: usize,
}

impl Operand {
    /// The offset of the channel that holds the tile at two indices, and the number of the tile in that channel.
    #[inline(always)]
    pub fn locate(&self, group: usize, at: [usize; 2]) -> (usize, usize) {
        self.indices.iter().zip(at).fold((group * self.group_stride, 0), |(offset, tile), (index, at)| {
            (offset + at / index.tiles * index.stride, tile + at % index.tiles)
        })
    }

    /// The values in one channel.
    pub fn plane(&self) -> usize {
        self.maps.iter().map(|map| map.len).product()
    }

    /// A range of the tensor that covers these transforms.
    pub fn reach(&self, groups: &Range<usize>, transforms: [&Range<usize>; 2]) -> Range<usize> {
        let mut reach = groups.start * self.group_stride..(groups.end - 1) * self.group_stride + self.plane();
        for (index, range) in self.indices.iter().zip(transforms) {
            reach.start += range.start / index.tiles * index.stride;
            reach.end += (range.end - 1) / index.tiles * index.stride;
        }
        reach
    }
}

/// One pass as a product of spectra.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Spectral {
    /// The transform's length along each axis.
    pub sizes: [usize; 3],
    /// The axis along which a real tile is twice as long as its transform.
    pub folded: usize,
    /// Tiles along each axis of a channel.
    pub tiles: [usize; 3],
    /// Groups of channels.
    pub groups: usize,
    /// Indexed by row and depth.
    pub first: Operand,
    /// Indexed by column and depth.
    pub second: Operand,
    /// Indexed by row and column.
    pub target: Operand,
    /// Whether all the spectra of `second` are kept from run to run.
    pub keeps_second: bool,
}

impl Spectral {
    /// The points in one transform.
    pub fn points(&self) -> usize {
        self.sizes.iter().product()
    }

    /// A tile's position along each axis.
    #[inline(always)]
    pub fn tile_position(&self, tile: usize) -> [usize; 3] {
        [tile / (self.tiles[1] * self.tiles[2]), tile / self.tiles[2] % self.tiles[1], tile % self.tiles[2]]
    }

    /// The factor that undoes the gain of a transform and its inverse.
    pub fn scale(&self) -> f32 {
        1.0 / self.points() as f32
    }

    /// The factor of each place along the folded axis, as its cosine and sine.
    pub fn twists(&self) -> impl Iterator<Item = [f32; 2]> + use<> {
        let size = self.sizes[self.folded];
        (0..size).map(move |place| {
            let (sin, cos) = (FRAC_PI_2 * place as f64 / size as f64).sin_cos();
            [cos as f32, sin as f32]
        })
    }

    /// The extents of an operand's tiles once they are folded.
    #[inline(always)]
    pub fn extents(&self, operand: &Operand) -> [usize; 3] {
        let ([outer, middle, last], sizes) = (&operand.maps, self.sizes);
        [outer.extent.min(sizes[0]), middle.extent.min(sizes[1]), last.extent.min(sizes[2])]
    }

    /// The first source, the second source and the target.
    pub fn operands(&self) -> [&Operand; 3] {
        [&self.first, &self.second, &self.target]
    }

    /// How many tiles of each of the [`operands`](Self::operands) a run transforms, in blocks of `size`.
    pub fn transforms(&self, size: &Blocks) -> [f64; 3] {
        let whole = self.whole();
        let first_runs = if size.rows < whole.rows { whole.columns.div_ceil(size.columns) } else { 1 };
        let runs = [first_runs, usize::from(!self.keeps_second), whole.depth.div_ceil(size.depth)];
        [0, 1, 2].map(|operand| whole.spectra()[operand] as f64 * runs[operand] as f64)
    }

    /// The whole product as one block.
    pub fn whole(&self) -> Blocks {
        let [rows, depth] = self.first.indices.map(|index| index.count);
        Blocks { groups: self.groups, rows, columns: self.second.indices[0].count, depth }
    }

    /// The blocks of `size` in the order in which they run, so that spectra are reused where they can be.
    pub fn blocks(&self, size: Blocks) -> impl Iterator<Item = Block> {
        let whole = self.whole();
        let cut = |count: usize, size: usize| (0..count).step_by(size).map(move |start| start..count.min(start + size));
        let outer = cut(whole.groups, size.groups)
            .flat_map(move |groups| cut(whole.depth, size.depth).map(move |depth| (groups.clone(), depth)));
        outer.flat_map(move |(groups, depth)| {
            let inner = cut(whole.columns, size.columns)
                .flat_map(move |columns| cut(whole.rows, size.rows).map(move |rows| (rows, columns.clone())));
            inner.map(move |(rows, columns)| Block {
                fresh_first: columns.start == 0 || size.rows < whole.rows,
                fresh_second: rows.start == 0,
                finishes: depth.end == whole.depth,
                groups: groups.clone(),
                rows,
                columns,
                depth: depth.clone(),
            })
        })
    }
}

/// The most transforms along each index that are worked on at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Blocks {
    /// Groups of channels.
    pub groups: usize,
    /// Rows of the product.
    pub rows: usize,
    /// The columns of the matrix product that a block covers.
    pub columns: usize,
    /// Terms of each sum.
    pub depth: usize,
}

impl Blocks {
    /// The spectra of the first source, the second source and the target.
    pub fn spectra(&self) -> [u64; 3] {
        let [groups, rows, columns, depth] =
            [self.groups, self.rows, self.columns, self.depth].map(|count| count as u64);
        [groups * rows * depth, groups * columns * depth, groups * rows * columns]
    }
}

/// One block of the product.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Block {
    /// The block's groups of channels.
    pub groups: Range<usize>,
    /// The rows of the matrix product that the block covers.
    pub rows: Range<usize>,
    /// The columns of the matrix product that a block covers.
    pub columns: Range<usize>,
    /// The terms of each sum. Blocks after the first add their results to the target.
    pub depth: Range<usize>,
    /// Whether the first source's spectra differ from those of the block before.
    pub fresh_first: bool,
    /// The same for the second source.
    pub fresh_second: bool,
    /// Whether its terms are the last.
    pub finishes: bool,
}
