//! Chooses the tile sizes, folded axis and blocks of an FFT convolution.

use super::{Blocks, Index, Operand, Pass, Spectral, TileMap, too_little_scratch};
use crate::Result;
use crate::conv::{Axis, ConvSpec, PaddingMode};

/// What FFT convolution costs on a device.
pub trait SpectralCosts {
    /// The shortest transform of at least `len` that the device does well along `axis`.
    fn good_size(&self, axis: usize, len: usize) -> usize;
    /// Whether the device can fold tiles along an axis other than the last.
    fn folds_outer_axes(&self) -> bool;
    /// The cost of running `plan` in such blocks.
    fn cost(&self, plan: &Spectral, blocks: &Blocks) -> f64;
    /// The scratch memory that such blocks need, and `u64::MAX` if the device cannot run them.
    fn scratch_bytes(&self, plan: &Spectral, blocks: &Blocks) -> u64;
    /// The bytes of spectra beyond which a larger block is no faster.
    fn preferred_bytes(&self) -> u64;
}

/// One axis of a pass, as a correlation at stride 1 of a padded signal with a kernel.
#[derive(Clone, Copy)]
struct Correlation {
    signal: TileMap,
    kernel: TileMap,
    result: TileMap,
}

impl Correlation {
    fn new(axis: Axis, mode: PaddingMode, transposed: bool) -> Self {
        let map = |len: usize, spread: usize| TileMap {
            hop: 0,
            start: 0,
            extent: (len - 1) * spread + 1,
            spread,
            len,
            flipped: false,
            mode: PaddingMode::Zeros,
        };
        let (input, kernel, output) =
            (map(axis.input, 1), map(axis.kernel, axis.dilation), map(axis.output, axis.stride));
        if transposed {
            let start = axis.before as isize + 1 - axis.span() as isize;
            Self { signal: TileMap { start, ..output }, kernel: TileMap { flipped: true, ..kernel }, result: input }
        } else {
            Self { signal: TileMap { start: -(axis.before as isize), mode, ..input }, kernel, result: output }
        }
    }

    /// The shortest tile that does the whole axis. It wraps around, so both ends can share one run of zeros.
    fn single_size(&self) -> usize {
        let (Self { signal, kernel, result }, plain) = (self, self.result.extent + self.kernel.extent - 1);
        match usize::try_from(-signal.start) {
            Ok(zeros) if signal.mode == PaddingMode::Zeros => plain
                .min((zeros + signal.extent).max(plain.saturating_sub(zeros)).max(result.extent).max(kernel.extent)),
            _ => plain,
        }
    }

    /// The tile lengths worth trying. `good_size` rounds a length up to one that the device does well.
    fn sizes(&self, good_size: impl Fn(usize) -> usize, tile_counts: &[usize]) -> Vec<usize> {
        let (span, single) = (self.kernel.extent, good_size(self.single_size()));
        let even_tiles = tile_counts.iter().map(|&tiles| self.result.extent.div_ceil(tiles) + span - 1);
        let shorter = even_tiles.chain((0..30).map(|power| 1 << power)).filter(|&size| size < single).map(good_size);
        let mut sizes: Vec<usize> = shorter.filter(|&size| size >= span).collect();
        sizes.extend([single, single.next_power_of_two()]);
        sizes.sort_unstable();
        sizes.dedup();
        sizes
    }

    /// The maps and the number of tiles, for tiles of `size`.
    fn tiled(mut self, size: usize) -> (Self, usize) {
        let whole = self.result.extent;
        let tiles = if size >= self.single_size() { 1 } else { whole.div_ceil(size + 1 - self.kernel.extent) };
        // Tiles share the results evenly, so that as few places as possible are loaded and transformed back.
        let hop = whole.div_ceil(tiles);
        self.signal = TileMap { hop, extent: size.min(hop + self.kernel.extent - 1), ..self.signal };
        self.result = TileMap { hop, extent: hop, ..self.result };
        (self, tiles)
    }
}

/// The plan of least cost within the scratch budget, with that cost.
pub(super) fn cheapest(
    spec: &ConvSpec,
    pass: Pass,
    fixed_weights: bool,
    costs: &dyn SpectralCosts,
) -> Result<(f64, Spectral, Blocks)> {
    let axes = spec.merged_axes().map(|axis| Correlation::new(axis, spec.padding_mode, pass == Pass::InputGradient));
    let tile_counts: &[usize] =
        if axes[1].result.extent == 1 { &[2, 3, 4, 5, 6, 8, 10, 12, 16, 24, 32] } else { &[2, 3, 4] };
    let outermost = (0..2).find(|&axis| axes[axis].single_size() > 1).filter(|_| costs.folds_outer_axes());
    let (mut best, mut least_bytes) = (None::<(f64, Spectral, Blocks)>, u64::MAX);
    for folded in outermost.into_iter().chain([2]) {
        let [outer, middle, last] = [0, 1, 2].map(|axis| {
            let halves = if axis == folded { 2 } else { 1 };
            axes[axis].sizes(|len| halves * costs.good_size(axis, len.div_ceil(halves)), tile_counts)
        });
        let planes = outer.iter().flat_map(|&outer| middle.iter().map(move |&middle| (outer, middle)));
        for tile in planes.flat_map(|(outer, middle)| last.iter().map(move |&last| [outer, middle, last])) {
            let Some(mut plan) = layout(spec, pass, axes, tile, folded) else { continue };
            plan.keeps_second = fixed_weights;
            match fit(&plan, spec.scratch_bytes as u64, costs) {
                Ok(blocks) => {
                    let cost = costs.cost(&plan, &blocks);
                    best = best.filter(|best| best.0 <= cost).or(Some((cost, plan, blocks)));
                }
                Err(bytes) => least_bytes = least_bytes.min(bytes),
            }
        }
    }
    best.ok_or_else(|| match least_bytes {
        u64::MAX => {
            crate::Error::parameter("algorithm", "Auto or Direct for a kernel too large for one transform", "Fft")
        }
        bytes => too_little_scratch(bytes, spec.scratch_bytes),
    })
}

/// The plan for real tiles of `sizes`, unless they are too large or too many.
fn layout(
    spec: &ConvSpec,
    pass: Pass,
    axes: [Correlation; 3],
    mut sizes: [usize; 3],
    folded: usize,
) -> Option<Spectral> {
    sizes.iter().try_fold(1usize, |points, &size| points.checked_mul(size)).filter(|&points| points <= 1 << 27)?;
    let tiled: [_; 3] = std::array::from_fn(|axis| axes[axis].tiled(sizes[axis]));
    let tiles = tiled.map(|(_, tiles)| tiles);
    let item_tiles = tiles.iter().try_fold(1usize, |product, &tiles| product.checked_mul(tiles))?;
    let items = item_tiles.checked_mul(spec.batch).filter(|&items| items <= i32::MAX as usize)?;
    let channels = |count, stride| Index { count, tiles: 1, stride };
    // A tensor of the batch, indexed by tile and channel.
    let batched = |maps: [TileMap; 3], count: usize| {
        let plane: usize = maps.iter().map(|map| map.len).product();
        let items = Index { count: items, tiles: item_tiles, stride: spec.groups * count * plane };
        Operand { maps, indices: [items, channels(count, plane)], group_stride: count * plane }
    };
    let swapped = |operand: Operand| Operand { indices: [operand.indices[1], operand.indices[0]], ..operand };
    let (inputs, outputs, transposed) = (spec.in_channels, spec.out_channels, pass == Pass::InputGradient);
    let kernel: usize = tiled.iter().map(|(axis, _)| axis.kernel.len).product();
    // Indexed by output channel and input channel.
    let weight = Operand {
        maps: tiled.map(|(axis, _)| axis.kernel),
        indices: [channels(outputs, inputs * kernel), channels(inputs, kernel)],
        group_stride: outputs * inputs * kernel,
    };
    let signal = batched(tiled.map(|(axis, _)| axis.signal), if transposed { outputs } else { inputs });
    let result = batched(tiled.map(|(axis, _)| axis.result), if transposed { inputs } else { outputs });
    let (first, second, target) = match pass {
        Pass::Forward => (signal, weight, result),
        Pass::InputGradient => (signal, swapped(weight), result),
        Pass::WeightGradient => (swapped(signal), swapped(result), swapped(weight)),
    };
    sizes[folded] /= 2;
    Some(Spectral { sizes, folded, tiles, groups: spec.groups, first, second, target, keeps_second: false })
}

/// The blocks for `plan`, or the bytes that even the smallest need.
fn fit(plan: &Spectral, budget: u64, costs: &dyn SpectralCosts) -> std::result::Result<Blocks, u64> {
    // With fewer rows or columns than this, the other source is read too often.
    const LEAST_SIDE: usize = 16;
    let preferred = costs.preferred_bytes() / (8 * plan.points() as u64);
    let sources = |blocks: &Blocks| blocks.spectra()[0].saturating_add(blocks.spectra()[1]);
    let mut blocks = plan.whole();
    let halve = |count: &mut usize| *count = count.div_ceil(2);
    while blocks.groups > 1 && sources(&blocks) > preferred {
        halve(&mut blocks.groups);
    }
    // Each further block of a long sum repeats the inverse transforms, so those must stay a small share.
    while !plan.keeps_second && sources(&blocks) > preferred.max(blocks.spectra()[2].saturating_mul(32)) {
        halve(&mut blocks.depth);
    }
    let (by_rows, depth) = (plan.keeps_second || blocks.rows >= blocks.columns, blocks.depth as u64);
    let streamed = if by_rows { &mut blocks.rows } else { &mut blocks.columns };
    while *streamed >= 2 * LEAST_SIDE && *streamed as u64 * depth > preferred {
        halve(streamed);
    }
    while costs.scratch_bytes(plan, &blocks) > budget {
        match blocks {
            Blocks { groups: 2.., .. } => halve(&mut blocks.groups),
            Blocks { rows: 2.., .. } if blocks.rows >= blocks.columns => halve(&mut blocks.rows),
            Blocks { columns: 2.., .. } => halve(&mut blocks.columns),
            Blocks { depth: 2.., .. } if !plan.keeps_second => halve(&mut blocks.depth),
            _ => return Err(costs.scratch_bytes(plan, &blocks)),
        }
    }
    Ok(blocks)
}
