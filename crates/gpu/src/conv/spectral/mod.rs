//! FFT convolution: transform both sources' tiles, mix channels, and transform back. Where there is one term to each
//! sum and a tile fits a workgroup, the signal makes a single trip through memory.

mod costs;

use std::ops::Range;

use descant_core::conv::PaddingMode;
use descant_core::conv::plan::{Block, Blocks, Operand, Spectral};
use descant_shaders::{Access, Kernel, Middle, Mix, WorkgroupFft};

pub(super) use self::costs::GpuSpectralCosts;
use super::step::Call;
use crate::fft::passes::{Ends, Finish, Passes, Port, Reach, pass_sizes};
use crate::params::{Params, params};
use crate::tensor::View;
use crate::work::{Builder, Launch};
use crate::{Context, GpuTensor, Result};

pub(super) struct GpuSpectral {
    plan: Spectral,
    blocks: Blocks,
    /// Along time, for the first source, the second and the target. When fused, the first does the target's too.
    time: [Passes; 3],
    /// Along the other axes, with their sizes and strides.
    outer: Vec<(Passes, usize, usize)>,
    /// All the spectra of fixed weights.
    pub(super) kept: Option<GpuTensor>,
}

/// Whether one kernel does the first source's transform, the product and the inverse.
pub(super) fn is_fused(plan: &Spectral) -> bool {
    plan.whole().depth == 1 && plan.points() == plan.sizes[2] && plan.points() <= WorkgroupFft::MAX_SIZE
}

/// The passes through memory of one transform.
pub(super) fn trips([depth, height, length]: [usize; 3]) -> usize {
    let outer = [(height, length), (depth, height * length)].into_iter().filter(|(size, _)| *size > 1);
    pass_sizes(length, false).len() + outer.map(|(size, inner)| pass_sizes(size, inner > 1).len()).sum::<usize>()
}

/// The spectra in each scratch tensor: the first source's, the second's, the target's, and those between passes.
pub(super) fn scratch_spectra(plan: &Spectral, blocks: &Blocks) -> [u64; 4] {
    let [first, second, target] = blocks.spectra();
    let second = if plan.keeps_second { 0 } else { second };
    match is_fused(plan) {
        true => [0, second, 0, 0],
        false => [first, second, target, if trips(plan.sizes) > 1 { first.max(second).max(target) } else { 0 }],
    }
}

fn access(operand: &Operand) -> Access {
    let time = operand.maps[2];
    if time.spread == 1 && !time.flipped && time.mode == PaddingMode::Zeros {
        Access::PlainTiles
    } else {
        Access::Tiles
    }
}

/// The tiles of some groups, rows and columns of `operand`. A `sign` of -1 negates imaginary parts.
fn tiles<'a>(operand: &Operand, view: View<'a>, [groups, rows, columns]: [&Range<usize>; 3], sign: f32) -> Port<'a> {
    let mut params = params!(group_stride = operand.group_stride, sign);
    for (number, index) in operand.indices.iter().enumerate() {
        params.nest(
            "",
            params!(count = index.count, tiles = index.tiles, stride = index.stride, paired = index.paired),
            number,
        );
    }
    for (axis, map) in operand.maps.iter().enumerate() {
        let fields = params!(
            start = map.start,
            hop = map.hop,
            extent = map.extent,
            spread = map.spread,
            len = map.len,
            flipped = map.flipped,
            mode = map.mode
        );
        params.nest("", fields, axis);
    }
    Port { view, reach: Reach::Within(operand.reach(groups, [rows, columns])), params }
}

impl GpuSpectral {
    pub(super) fn new(context: &Context, plan: Spectral, blocks: Blocks) -> Result<Self> {
        let [depth, height, length] = plan.sizes;
        let first = match is_fused(&plan) {
            true => Ends { middle: Middle::Filter, ..Ends::new(access(&plan.first), access(&plan.target)) },
            false => Ends::new(access(&plan.first), Access::Complex),
        };
        let along_time = |ends| Passes::new(context, length, 1, ends);
        let time = [
            along_time(first)?,
            along_time(Ends::new(access(&plan.second), Access::Complex))?,
            along_time(Ends::new(Access::Complex, access(&plan.target)))?,
        ];
        let along = |(size, inner)| {
            Ok((Passes::new(context, size, inner, Ends::new(Access::Complex, Access::Complex))?, size, inner))
        };
        let outer = [(height, length), (depth, height * length)]
            .into_iter()
            .filter(|(size, _)| *size > 1)
            .map(along)
            .collect::<Result<_>>()?;
        let kept = plan
            .keeps_second
            .then(|| GpuTensor::allocate(context, &[plan.whole().spectra()[1] as usize, plan.points(), 2]))
            .transpose()?;
        Ok(Self { plan, blocks, time, outer, kept })
    }

    pub(super) fn scratch_lens(&self) -> Vec<usize> {
        scratch_spectra(&self.plan, &self.blocks).map(|count| 2 * count as usize * self.plan.points()).to_vec()
    }

    pub(super) fn keep_weights(&self, builder: &mut Builder, weight: View) -> Result<()> {
        let (Some(kept), whole) = (&self.kept, self.plan.whole()) else { return Ok(()) };
        let spare = builder.scratch(if trips(self.plan.sizes) > 1 { kept.len() } else { 0 })?;
        self.transform(
            builder,
            1,
            weight,
            [&(0..whole.groups), &(0..whole.columns), &(0..whole.depth)],
            [kept.view(), spare.view()],
        );
        Ok(())
    }

    pub(super) fn emit(&self, builder: &mut Builder, scratch: &[GpuTensor], call: Call, target: View) -> Result<()> {
        let (plan, whole, points) = (&self.plan, self.plan.whole(), self.plan.points());
        let [first, second, sums, spare] = std::array::from_fn(|index| scratch[index].view());
        for block in plan.blocks(self.blocks) {
            let Block { groups, rows, columns, depth, .. } = &block;
            let (second, second_offset, second_columns) = match &self.kept {
                Some(kept) => {
                    (kept.view(), (groups.start * whole.columns + columns.start) * whole.depth * points, whole.columns)
                }
                None => (second, 0, columns.len()),
            };
            if block.fresh_second && self.kept.is_none() {
                self.transform(builder, 1, call.second, [groups, columns, depth], [second, spare]);
            }
            let ([scale, imaginary_scale], area) = (plan.scales(), [groups, rows, columns]);
            // An inverse is a forward transform between two conjugations.
            let result = tiles(&plan.target, target, area, -imaginary_scale / scale);
            let mut finish = Finish {
                params: self.block_params(area).with(params!(scale)),
                bindings: vec![builder.optional("the length of bias", call.bias)?],
                accumulate: call.accumulate || depth.start > 0,
                biased: block.finishes && call.bias.is_some(),
                slope: block.finishes.then_some(call.slope),
            };
            let (transforms, second) =
                (area.iter().map(|range| range.len()).product::<usize>(), second.whole("a block of spectra")?);
            let floats = |a: &Range<usize>, b: &Range<usize>| 2 * points * groups.len() * a.len() * b.len();
            builder.moves(&[floats(columns, depth)]);
            if is_fused(plan) {
                finish.bindings.push(second);
                let source = (
                    tiles(&plan.first, call.first, [groups, rows, depth], 1.0),
                    params!(filter_offset = second_offset, filter_columns = second_columns),
                );
                self.time[0].emit(builder, transforms, source, &[], (result, finish));
                continue;
            }
            if block.fresh_first {
                self.transform(builder, 0, call.first, [groups, rows, depth], [first, spare]);
            }
            builder.moves(&[floats(rows, depth), floats(rows, columns)]);
            let mix = Mix::new(rows.len(), columns.len(), points, builder.context.variants());
            let (points_apart, second_offset) = (points / mix.frequencies(), second_offset / mix.frequencies());
            let [tile_rows, tile_columns] = mix.tile();
            let count =
                groups.len() * rows.len().div_ceil(tile_rows) * columns.len().div_ceil(tile_columns) * points_apart;
            let launch = Launch {
                kernel: Kernel::Mix(mix),
                params: params!(
                    count,
                    points = points_apart,
                    rows = rows.len(),
                    columns = columns.len(),
                    depth = depth.len(),
                    second_offset,
                    second_columns
                ),
                workgroups: count.div_ceil(mix.invocations()),
                cost: count as f64 * (4 * mix.frequencies() * tile_rows * tile_columns * depth.len()) as f64,
            };
            builder.push(&launch, vec![first.whole("a block of spectra")?, second, sums.whole("a block of spectra")?]);

            let stops: Vec<View> = (0..trips(plan.sizes)).map(|stop| [sums, spare][stop % 2]).collect();
            let stops = self.along_outer_axes(builder, transforms, &stops, -1.0);
            let source = Port::complex(stops[0], plan.sizes[2], 1, if self.outer.is_empty() { -1.0 } else { 1.0 });
            self.time[2].emit(
                builder,
                transforms * points / plan.sizes[2],
                (source, Params::default()),
                &stops[1..],
                (result, finish),
            );
        }
        Ok(())
    }

    /// The fields that number a block's lines.
    fn block_params(&self, [groups, rows, columns]: [&Range<usize>; 3]) -> Params {
        let ([size0, size1, _], [_, tiles1, tiles2]) = (self.plan.sizes, self.plan.tiles);
        params!(
            size0,
            size1,
            tiles1,
            tiles2,
            first_group = groups.start,
            first_row = rows.start,
            rows = rows.len(),
            first_column = columns.start,
            columns = columns.len()
        )
    }

    /// Leaves the spectra of part of the first (0) or second (1) source in `buffers[0]`.
    fn transform(
        &self,
        builder: &mut Builder,
        which: usize,
        source: View,
        area: [&Range<usize>; 3],
        buffers: [View; 2],
    ) {
        let (plan, time, transforms) =
            (&self.plan, &self.time[which], area.iter().map(|range| range.len()).product::<usize>());
        let stops: Vec<View> = (0..trips(plan.sizes)).rev().map(|later| buffers[later % 2]).collect();
        let source = (tiles([&plan.first, &plan.second][which], source, area, 1.0), self.block_params(area));
        let result = (Port::complex(stops[time.len() - 1], plan.sizes[2], 1, 1.0), Finish::default());
        time.emit(builder, transforms * plan.points() / plan.sizes[2], source, &stops, result);
        self.along_outer_axes(builder, transforms, &stops[time.len() - 1..], 1.0);
    }

    /// Transforms from `stops[0]`, read with `sign`, through the later stops. Returns the stops from its result on.
    fn along_outer_axes<'a, 'b>(
        &self,
        builder: &mut Builder,
        transforms: usize,
        mut stops: &'b [View<'a>],
        mut sign: f32,
    ) -> &'b [View<'a>] {
        for (passes, size, inner) in &self.outer {
            let source = (Port::complex(stops[0], *size, *inner, std::mem::replace(&mut sign, 1.0)), Params::default());
            let result = (Port::complex(stops[passes.len()], *size, *inner, 1.0), Finish::default());
            passes.emit(builder, transforms * self.plan.points() / (size * inner), source, &stops[1..], result);
            stops = &stops[passes.len()..];
        }
        stops
    }
}
