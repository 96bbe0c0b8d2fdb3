//! Chooses the tile sizes, pairing and blocks of an FFT convolution.

use super::{Blocks, Index, Operand, Pass, Spectral, TileMap, too_little_scratch};
use crate::Result;
use crate::conv::{Axis, ConvSpec, PaddingMode};

/// What FFT convolution costs on a device.
pub trait SpectralCosts {
    /// The shortest transform of at least `len` that the device does well.
    fn good_size(&self, len: usize) -> usize;
    /// Loading and transforming one tile whose values lie within `extents`, or the reverse.
    fn transform(&self, sizes: [usize; 3], extents: [usize; 3]) -> f64;
    /// The product of the spectra, and the overhead of running it in such blocks.
    fn product(&self, plan: &Spectral, blocks: &Blocks) -> f64;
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

    /// The shortest transform that does the whole axis. It wraps around, so both ends can share one run of zeros.
    fn single_size(&self) -> usize {
        let (Self { signal, kernel, result }, plain) = (self, self.result.extent + self.kernel.extent - 1);
        match usize::try_from(-signal.start) {
            Ok(zeros) if signal.mode == PaddingMode::Zeros => plain
                .min((zeros + signal.extent).max(plain.saturating_sub(zeros)).max(result.extent).max(kernel.extent)),
            _ => plain,
        }
    }

    /// The transform lengths worth trying.
    fn sizes(&self, costs: &dyn SpectralCosts, tile_counts: &[usize]) -> Vec<usize> {
        let (span, single) = (self.kernel.extent, costs.good_size(self.single_size()));
        let even_tiles =
            tile_counts.iter().map(|&tiles| costs.good_size(self.result.extent.div_ceil(tiles) + span - 1));
        let mut sizes: Vec<usize> =
            even_tiles.chain((0..30).map(|power| 1 << power)).filter(|size| (span..single).contains(size)).collect();
        sizes.push(single);
        sizes.sort_unstable();
        sizes.dedup();
        sizes
    }

    /// The maps and the number of tiles, for transforms of `size`.
    fn tiled(mut self, size: usize) -> (Self, usize) {
        let whole = self.result.extent;
        let hop = if size >= self.single_size() { whole } else { size + 1 - self.kernel.extent };
        self.signal = TileMap { hop, extent: size.min(hop + self.kernel.extent - 1), ..self.signal };
        self.result = TileMap { hop, extent: hop, ..self.result };
        (self, whole.div_ceil(hop))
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
    let [outer, middle, last] = axes.map(|axis| axis.sizes(costs, tile_counts));
    let (mut best, mut least_bytes) = (None::<(f64, Spectral, Blocks)>, u64::MAX);
    for (&outer, &middle) in outer.iter().flat_map(|outer| middle.iter().map(move |middle| (outer, middle))) {
        for (&last, pair_channels) in last.iter().flat_map(|last| [(last, false), (last, true)]) {
            let Some(mut plan) = layout(spec, pass, axes, [outer, middle, last], pair_channels) else { continue };
            plan.keeps_second = fixed_weights;
            match fit(&plan, spec.scratch_bytes as u64, costs) {
                Ok(blocks) => {
                    let cost = cost(&plan, &blocks, costs);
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

fn layout(
    spec: &ConvSpec,
    pass: Pass,
    axes: [Correlation; 3],
    sizes: [usize; 3],
    pair_channels: bool,
) -> Option<Spectral> {
    sizes.iter().try_fold(1usize, |points, &size| points.checked_mul(size)).filter(|&points| points <= 1 << 27)?;
    let tiled: [_; 3] = std::array::from_fn(|axis| axes[axis].tiled(sizes[axis]));
    let tiles = tiled.map(|(_, tiles)| tiles);
    let item_tiles = tiles.iter().try_fold(1usize, |product, &tiles| product.checked_mul(tiles))?;
    let items = item_tiles.checked_mul(spec.batch).filter(|&items| items <= i32::MAX as usize)?;
    let channels = |count, stride, paired| Index { count, tiles: 1, stride, paired };
    // A tensor of the batch, indexed by tile and channel.
    let batched = |maps: [TileMap; 3], count: usize, paired: bool| {
        let plane: usize = maps.iter().map(|map| map.len).product();
        let items =
            Index { count: items, tiles: item_tiles, stride: spec.groups * count * plane, paired: !pair_channels };
        Operand { maps, indices: [items, channels(count, plane, paired)], group_stride: count * plane }
    };
    let swapped = |operand: Operand| Operand { indices: [operand.indices[1], operand.indices[0]], ..operand };
    let (inputs, outputs, transposed) = (spec.in_channels, spec.out_channels, pass == Pass::InputGradient);
    let kernel: usize = tiled.iter().map(|(axis, _)| axis.kernel.len).product();
    // Indexed by output channel and input channel.
    let weight = Operand {
        maps: tiled.map(|(axis, _)| axis.kernel),
        indices: [
            channels(outputs, inputs * kernel, pair_channels && !transposed),
            channels(inputs, kernel, pair_channels && transposed),
        ],
        group_stride: outputs * inputs * kernel,
    };
    let signal = batched(tiled.map(|(axis, _)| axis.signal), if transposed { outputs } else { inputs }, false);
    let result = batched(tiled.map(|(axis, _)| axis.result), if transposed { inputs } else { outputs }, pair_channels);
    let (first, second, target) = match pass {
        Pass::Forward => (signal, weight, result),
        Pass::InputGradient => (signal, swapped(weight), result),
        Pass::WeightGradient => (swapped(signal), swapped(result), swapped(weight)),
    };
    Some(Spectral { sizes, tiles, groups: spec.groups, first, second, target, keeps_second: false })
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

fn cost(plan: &Spectral, blocks: &Blocks, costs: &dyn SpectralCosts) -> f64 {
    let whole = plan.whole();
    let first_runs = if blocks.rows < whole.rows { whole.columns.div_ceil(blocks.columns) } else { 1 };
    let runs = [first_runs, usize::from(!plan.keeps_second), whole.depth.div_ceil(blocks.depth)];
    let transforms = [plan.first, plan.second, plan.target].into_iter().zip(whole.spectra()).zip(runs).map(
        |((operand, count), runs)| {
            count as f64 * runs as f64 * costs.transform(plan.sizes, operand.maps.map(|map| map.extent))
        },
    );
    transforms.sum::<f64>() + costs.product(plan, blocks)
}
