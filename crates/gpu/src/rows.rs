//! Weighted sums of rows, and sums of channels.

use descant_core::Error;
use descant_core::harmonic::Term;
use descant_shaders::{BlendValue, Kernel, Knob};

use crate::params::params;
use crate::tensor::View;
use crate::work::{Builder, Each, Launch, MAX_TURNS};
use crate::{Context, Result};

impl Context {
    /// Uploads lists of entries of `N` words, after the offset of each list.
    pub(crate) fn lists<const N: usize>(&self, lists: &[Vec<[u32; N]>]) -> Result<wgpu::Buffer> {
        let mut words = vec![lists.len() as u32 + 1];
        lists.iter().for_each(|list| words.push(words[words.len() - 1] + (N * list.len()) as u32));
        words.extend(lists.iter().flatten().flatten());
        Error::check_range("the size of the table of rows", words.len(), 0..=self.binding_floats())?;
        Ok(self.table(&words))
    }
}

/// The same blend of rows in each plane of a tensor.
pub(crate) struct Blend {
    table: wgpu::Buffer,
    value: BlendValue,
    source_rows: usize,
    result_rows: usize,
    steps: usize,
    most_terms: usize,
}

impl Blend {
    /// `rows` lists the terms of each row of the result. Rows have `steps` values.
    pub(crate) fn new<I: Iterator<Item = Term>>(
        context: &Context,
        value: BlendValue,
        source_rows: usize,
        steps: usize,
        rows: impl Iterator<Item = I>,
    ) -> Result<Self> {
        let lists: Vec<Vec<_>> =
            rows.map(|terms| terms.map(|term| [term.row, term.weight.to_bits(), term.anchor]).collect()).collect();
        let most_terms = lists.iter().map(Vec::len).max().unwrap_or(0);
        Ok(Self { table: context.lists(&lists)?, value, source_rows, result_rows: lists.len(), steps, most_terms })
    }

    pub(crate) fn emit(
        &self,
        builder: &mut Builder,
        planes: usize,
        source: View,
        mix: Option<View>,
        result: View,
    ) -> Result<()> {
        let Self { value, source_rows, result_rows, steps, .. } = *self;
        let source_unit = if value == BlendValue::Real { 1 } else { 2 };
        let each = Each {
            kernel: Kernel::Blend { value },
            params: params!(steps, source_rows, result_rows, mixed = mix.is_some()),
            slabs: planes,
            source: (source, source_unit * source_rows * steps),
            source_unit,
            result: (result, result_rows * steps),
            terms: Some(self.most_terms),
            accumulate: false,
        };
        let mix = builder.optional("the length of mix", mix)?;
        builder.push_each(each, |read, written| {
            vec![read.binding.clone(), (&self.table).into(), mix.clone(), written.binding.clone()]
        });
        Ok(())
    }
}

/// What [`Builder::add_parts`] does to each sum.
#[derive(Clone, Copy)]
pub(crate) enum Finish<'a> {
    Plain,
    /// Multiplies it by the value at an index of a tensor.
    Scale(View<'a>, usize),
    /// Multiplies it by this slope if it is negative. All the parts must lie in one binding.
    Activate(f32),
}

impl Builder {
    /// Sets `result` to the sum of the `parts` of `source`, or adds that sum to it.
    pub(crate) fn add_parts(
        &mut self,
        source: View,
        [parts, len]: [usize; 2],
        finish: Finish,
        result: View,
        accumulate: bool,
    ) -> Result<()> {
        // With one part, each value reads only its own place, so windows pair off.
        let (slabs, slab) = if parts == 1 { (len, 1) } else { (1, len) };
        let (scale, slope) = match finish {
            Finish::Plain => (None, 1.0),
            Finish::Scale(values, index) => (Some((values, index)), 1.0),
            Finish::Activate(slope) => (None, slope),
        };
        let scale_index = scale.map_or(0, |(_, index)| index);
        let params = params!(len, parts, scaled = scale.is_some(), scale_index, slope);
        let each = Each {
            kernel: Kernel::AddParts {},
            params,
            slabs,
            source: (source, parts * slab),
            source_unit: 1,
            result: (result, slab),
            terms: None,
            accumulate,
        };
        let scales = self.optional("the length of mix", scale.map(|(view, _)| view))?;
        self.push_each(each, |read, written| vec![read.binding.clone(), scales.clone(), written.binding.clone()]);
        Ok(())
    }

    /// Sums each channel of `source`, times `factors` of the same shape if there are any.
    pub(crate) fn channel_sums(
        &mut self,
        source: View,
        factors: Option<View>,
        [batch, channels, plane]: [usize; 3],
        result: View,
    ) -> Result<()> {
        let values = batch * plane;
        // Enough parts to fill a GPU, and no more than one invocation adds up quickly.
        let parts = (2048 / channels).clamp(1, 256).min(values.div_ceil(4096)).max(values.div_ceil(256 * MAX_TURNS));
        let (part_len, workgroups, all) = (values.div_ceil(parts), parts * channels, 0..values * channels);
        let partial = self.scratch(workgroups)?;
        self.moves(&[all.len(), factors.map_or(0, |_| all.len()), workgroups]);
        let factors = factors.map(|factors| factors.windows(all.clone()));
        for written in partial.view().windows(0..workgroups) {
            for (index, read) in source.windows(all.clone()).into_iter().enumerate() {
                let params = params!(channels, plane, values, part_len, workgroups, accumulate = index > 0);
                let params = params.with(read.params("source", 1)).with(written.params("result", 1));
                let launch = Launch {
                    kernel: Kernel::Reduce {
                        dot: factors.is_some(),
                        subgroups: self.context.variants[Knob::Subgroups] > 0,
                    },
                    params,
                    workgroups,
                    cost: all.len() as f64,
                };
                let factors = factors.as_ref().map(|factors| factors[index].binding.clone());
                self.push(&launch, [read.binding, written.binding.clone()].into_iter().chain(factors).collect());
            }
        }
        self.add_parts(partial.view(), [parts, channels], Finish::Plain, result, false)
    }
}
