//! FFT convolution: transform both sources' tiles, mix channels, and transform back. [`schedule`] says which of those
//! steps share a trip through memory.

mod costs;
mod schedule;
mod tiles;

use descant_core::conv::plan::{Block, Blocks, Spectral};
use descant_shaders::{FusedAxis, Kernel, Middle, Mix};

pub(super) use self::costs::GpuSpectralCosts;
use self::schedule::{Method, all_legs, stored_points, trips};
use self::tiles::{Transform, access, count, numbering, port};
use super::step::Call;
use crate::fft::passes::{Ends, Finish, Passes, multiplies};
use crate::params::{Params, params};
use crate::tensor::View;
use crate::work::{Builder, Launch};
use crate::{Context, GpuTensor, Result};

pub(super) struct GpuSpectral {
    plan: Spectral,
    blocks: Blocks,
    /// The transforms of the first source, the second source and the target.
    transforms: [Transform; 3],
    product: Product,
    scratch_points: [u64; 4],
    /// All the spectra of fixed weights.
    pub(super) kept: Option<GpuTensor>,
}

/// A [`Method`] with its tables.
enum Product {
    Filter(Passes),
    FusedAxis(FusedAxis, wgpu::Buffer),
    Mix,
}

/// Where the spectra of a block's second source lie among those that are stored.
#[derive(Clone, Copy)]
struct SecondPlace {
    /// The tiles before the block's first.
    offset: usize,
    /// The columns in each group.
    columns: usize,
}

impl GpuSpectral {
    pub(super) fn new(context: &Context, plan: Spectral, blocks: Blocks) -> Result<Self> {
        let method = GpuSpectralCosts::new(context).method(&plan);
        let (scratch_points, [first, second, target]) = (method.scratch_points(&plan, &blocks), method.legs(&plan));
        let kept_shape = [plan.whole().spectra()[1] as usize, stored_points(&second), 2];
        let kept = plan.keeps_second.then(|| GpuTensor::allocate(context, &kept_shape)).transpose()?;
        let transforms = [
            Transform::new(context, &plan, plan.first, first, false)?,
            Transform::new(context, &plan, plan.second, second, false)?,
            Transform::new(context, &plan, plan.target, target, true)?,
        ];
        let product = match method {
            Method::Filter => {
                let twists: Vec<_> = plan.twists().collect();
                let (load, store) = (access(&plan.first), access(&plan.target));
                let ends = Ends { load, store, load_factors: &twists, store_factors: &twists, middle: Middle::Filter };
                Product::Filter(Passes::new(context, plan.points(), 1, ends)?)
            }
            Method::FusedAxis(fused) => {
                let twiddles = context.table(&fused.twiddles());
                Product::FusedAxis(fused, twiddles)
            }
            Method::Mix => Product::Mix,
        };
        Ok(Self { plan, blocks, transforms, product, scratch_points, kept })
    }

    pub(super) fn scratch_lens(&self) -> Vec<usize> {
        self.scratch_points.map(|points| 2 * points as usize).to_vec()
    }

    pub(super) fn keep_weights(&self, builder: &mut Builder, weight: View) -> Result<()> {
        let (Some(kept), whole) = (&self.kept, self.plan.whole()) else { return Ok(()) };
        let spare = builder.scratch(if trips(&self.transforms[1].legs) > 1 { kept.len() } else { 0 })?;
        let area = [&(0..whole.groups), &(0..whole.columns), &(0..whole.depth)];
        self.transforms[1].forward(builder, &self.plan, weight, area, [kept.view(), spare.view()]);
        Ok(())
    }

    pub(super) fn emit(&self, builder: &mut Builder, scratch: &[GpuTensor], call: Call, target: View) -> Result<()> {
        let (plan, whole) = (&self.plan, self.plan.whole());
        let [first, second, sums, spare] = std::array::from_fn(|index| scratch[index].view());
        for block in plan.blocks(self.blocks) {
            let Block { groups, rows, columns, depth, .. } = &block;
            let areas = [[groups, rows, depth], [groups, columns, depth], [groups, rows, columns]];
            if block.fresh_first {
                self.transforms[0].forward(builder, plan, call.first, areas[0], [first, spare]);
            }
            if block.fresh_second && self.kept.is_none() {
                self.transforms[1].forward(builder, plan, call.second, areas[1], [second, spare]);
            }
            let (second, place) = match &self.kept {
                Some(kept) => {
                    let offset = (groups.start * whole.columns + columns.start) * whole.depth;
                    (kept.view(), SecondPlace { offset, columns: whole.columns })
                }
                None => (second, SecondPlace { offset: 0, columns: columns.len() }),
            };
            let result = port(&plan.target, target, areas[2]);
            let mut finish = Finish {
                params: numbering(plan, &plan.target, areas[2]).with(params!(scale = plan.scale())),
                bindings: vec![builder.optional("the length of bias", call.bias)?],
                accumulate: call.accumulate || depth.start > 0,
                biased: block.finishes && call.bias.is_some(),
                slope: block.finishes.then_some(call.slope),
            };
            builder
                .moves(&[0, 1, 2].map(|index| 2 * count(areas[index]) * stored_points(&self.transforms[index].legs)));
            let (launch, mut bindings, sign) = match &self.product {
                Product::Filter(passes) => {
                    finish.bindings.push(second.whole("a block of spectra")?);
                    let filter = params!(filter_offset = place.offset * plan.points(), filter_columns = place.columns);
                    let source = (port(&plan.first, call.first, areas[0]), filter);
                    passes.emit(builder, count(areas[2]), source, &[], (result, finish));
                    continue;
                }
                Product::FusedAxis(fused, twiddles) => (self.fused(fused, &block, place), vec![twiddles.into()], 1.0),
                Product::Mix => (self.mix(&builder.context, &block, place), Vec::new(), -1.0),
            };
            for spectra in [first, second, sums] {
                bindings.push(spectra.whole("a block of spectra")?);
            }
            builder.push(&launch, bindings);
            self.transforms[2].inverse(builder, count(areas[2]), [sums, spare], sign, (result, finish));
        }
        Ok(())
    }

    fn fused(&self, kernel: &FusedAxis, block: &Block, place: SecondPlace) -> Launch {
        let outermost = |operand| all_legs(&self.plan, operand).pop().expect("every tile has a transform");
        let [first, second, target] = self.plan.operands().map(outermost);
        let [rows, columns, depth] = [block.rows.len(), block.columns.len(), block.depth.len()];
        let (frequencies, [tile_rows, tile_columns]) = (block.groups.len() * target.outer, kernel.tile());
        let crews = frequencies * rows.div_ceil(tile_rows) * columns.div_ceil(tile_columns);
        let transforms = kernel.transforms([rows, columns, depth]) as f64 * multiplies(target.size);
        Launch {
            kernel: Kernel::FusedAxis(kernel.clone()),
            params: product_params(block, place.offset, place.columns).with(params!(
                crews,
                frequencies = target.outer,
                first_start = first.places.start,
                first_places = first.places.len(),
                second_start = second.places.start,
                second_places = second.places.len(),
                result_places = target.places.len()
            )),
            workgroups: crews.div_ceil(kernel.crews()),
            cost: frequencies as f64 * (transforms + 4.0 * (rows * columns) as f64 * (depth * target.size) as f64),
        }
    }

    fn mix(&self, context: &Context, block: &Block, place: SecondPlace) -> Launch {
        let (groups, rows, columns) = (block.groups.len(), block.rows.len(), block.columns.len());
        let mix = Mix::new(rows, columns, self.plan.points(), context.variants());
        let (points, [tile_rows, tile_columns]) = (self.plan.points() / mix.frequencies(), mix.tile());
        let tiles = rows.div_ceil(tile_rows) * columns.div_ceil(tile_columns);
        let invocations = tiles * (groups * points).next_multiple_of(Mix::RUN);
        Launch {
            kernel: Kernel::Mix(mix),
            params: product_params(block, place.offset * points, place.columns).with(params!(groups, points)),
            workgroups: invocations.div_ceil(mix.invocations()),
            cost: invocations as f64 * (4 * mix.frequencies() * tile_rows * tile_columns * block.depth.len()) as f64,
        }
    }
}

/// The fields that both kernels which mix channels have.
fn product_params(block: &Block, second_offset: usize, second_columns: usize) -> Params {
    let Block { rows, columns, depth, .. } = block;
    params!(rows = rows.len(), columns = columns.len(), depth = depth.len(), second_offset, second_columns)
}
