//! FFT convolution by overlap-save. Every pass is one matrix product for each frequency:
//!
//! `target[row, column] = inverse(sum over depth of first[row, depth] * conjugate(second[column, depth]))`
//!
//! Two real tiles share each complex transform, as its real and imaginary parts. They are paired along whichever index
//! saves most, and no step needs to separate their spectra.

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
    /// What lies beyond its ends.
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
}

/// One index of the matrix product: channels, or the tiles of all batch items.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Index {
    /// The real tiles along it.
    pub count: usize,
    /// The tiles that share a place in the tensor; 1 for channels.
    pub tiles: usize,
    /// The step in the tensor from one such place to the next.
    pub stride: usize,
    /// Whether neighbours share a transform.
    pub paired: bool,
}

impl Index {
    /// The transforms along it.
    pub fn transforms(&self) -> usize {
        self.count.div_ceil(1 + usize::from(self.paired))
    }

    /// The real tile in the real (0) or imaginary (1) part of a transform.
    #[inline(always)]
    pub fn tile(&self, transform: usize, part: usize) -> usize {
        if self.paired { 2 * transform + part } else { transform }
    }
}

/// How a tensor is cut into tiles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operand {
    /// Its spatial axes.
    pub maps: [TileMap; 3],
    /// Its two indices in the product.
    pub indices: [Index; 2],
    /// The step from one group of channels to the next.
    pub group_stride: usize,
}

impl Operand {
    /// The offset of the channel that holds one part of a transform, and the number of its tile there.
    #[inline(always)]
    pub fn locate(&self, group: usize, transform: [usize; 2], part: usize) -> Option<(usize, usize)> {
        if part == 1 && !self.indices.iter().any(|index| index.paired) {
            return None;
        }
        self.indices.iter().zip(transform).try_fold((group * self.group_stride, 0), |(offset, tile), (index, at)| {
            let at = Some(index.tile(at, part)).filter(|&at| at < index.count)?;
            Some((offset + at / index.tiles * index.stride, tile + at % index.tiles))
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
            reach.start += index.tile(range.start, 0) / index.tiles * index.stride;
            reach.end += index.tile(range.end - 1, 1).min(index.count - 1) / index.tiles * index.stride;
        }
        reach
    }
}

/// One pass as a product of spectra.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Spectral {
    /// The transform's length along each axis.
    pub sizes: [usize; 3],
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

    /// The factors of a result's real and imaginary parts. Pairs in `second` come out conjugated.
    pub fn scales(&self) -> [f32; 2] {
        let scale = 1.0 / self.points() as f32;
        [scale, if self.target.indices[1].paired { -scale } else { scale }]
    }

    /// The whole product as one block.
    pub fn whole(&self) -> Blocks {
        let [rows, depth] = self.first.indices.map(|index| index.transforms());
        Blocks { groups: self.groups, rows, columns: self.second.indices[0].transforms(), depth }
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
    /// Its columns.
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
    /// Its groups of channels.
    pub groups: Range<usize>,
    /// Its rows.
    pub rows: Range<usize>,
    /// Its columns.
    pub columns: Range<usize>,
    /// Its terms. Unless they are the first, results are added to the target.
    pub depth: Range<usize>,
    /// Whether the first source's spectra differ from those of the block before.
    pub fresh_first: bool,
    /// The same for the second source.
    pub fresh_second: bool,
    /// Whether its terms are the last.
    pub finishes: bool,
}
