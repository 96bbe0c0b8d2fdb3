//! An FFT whose length has no prime factor above 7, as a chain of passes through memory.

use std::ops::Range;

use descant_core::Error;
use descant_shaders::{Access, FftPass, Kernel, Middle, Neighbours, WorkgroupFft};

use crate::params::{Params, params};
use crate::tensor::{Binding, View, runs};
use crate::work::{Builder, Launch};
use crate::{Context, Result};

/// The transform along the middle axis of `[outer, size, inner]`.
pub(crate) struct Passes {
    size: usize,
    inner: usize,
    passes: Vec<Pass>,
}

struct Pass {
    kernel: FftPass,
    tables: wgpu::Buffer,
    params: Params,
    /// Its transforms in each line.
    stride: usize,
}

/// The built-in parts of a chain's first and last pass.
#[derive(Clone, Copy)]
pub(crate) struct Ends<'a> {
    pub(crate) load: Access,
    pub(crate) store: Access,
    /// What each point read is multiplied by, if not empty.
    pub(crate) load_factors: &'a [[f32; 2]],
    pub(crate) store_factors: &'a [[f32; 2]],
    /// `Plain`, or what the single pass of a short transform does.
    pub(crate) middle: Middle,
}

impl Ends<'_> {
    pub(crate) fn new(load: Access, store: Access) -> Self {
        Self { load, store, load_factors: &[], store_factors: &[], middle: Middle::Plain }
    }
}

/// What a pass reads or writes.
#[derive(Clone)]
pub(crate) struct Port<'a> {
    pub(crate) view: View<'a>,
    pub(crate) reach: Reach,
    /// Its fields, without the prefix that says which side it is.
    pub(crate) params: Params,
}

/// The floats that lines touch.
#[derive(Clone)]
pub(crate) enum Reach {
    /// This many for each outer index, one after another.
    Slabs(usize),
    /// Any of these.
    Within(Range<usize>),
}

/// What the last pass does to its results, and the bindings that follow its result.
#[derive(Clone, Default)]
pub(crate) struct Finish {
    pub(crate) params: Params,
    pub(crate) bindings: Vec<Binding>,
    pub(crate) accumulate: bool,
    pub(crate) biased: bool,
    /// The activation's factor on negative results.
    pub(crate) slope: Option<f32>,
}

impl<'a> Port<'a> {
    /// Some `points` of the complex values of `[outer, size, inner]`, stored with no gaps. A `sign` of -1 conjugates.
    pub(crate) fn complex(view: View<'a>, points: Range<usize>, inner: usize, sign: f32) -> Self {
        let (first, count) = (points.start, points.len());
        Self {
            view,
            reach: Reach::Slabs(2 * count * inner),
            params: params!(outer = count * inner, step = inner, inner = 1usize, first, count, sign),
        }
    }
}

/// The longest pass over lines that are not contiguous. A workgroup must hold several, so that its loads are whole.
const MAX_STRIDED_SIZE: usize = 1024;

/// The sizes of the passes of a transform: as few as can be, and of similar sizes.
pub(crate) fn pass_sizes(size: usize, strided: bool) -> Vec<usize> {
    if size <= if strided { MAX_STRIDED_SIZE } else { WorkgroupFft::MAX_SIZE } {
        return vec![size];
    }
    let factors = WorkgroupFft::factors(size).expect("other lengths go through Bluestein's algorithm");
    let split = |count: usize| {
        let mut sizes = vec![1; count];
        for factor in factors.iter().rev() {
            sizes[0] *= factor;
            sizes.sort_unstable();
        }
        sizes
    };
    let fitting = (2..=factors.len()).map(split).find(|sizes| sizes.iter().all(|&size| size <= MAX_STRIDED_SIZE));
    fitting.unwrap_or(factors)
}

/// A bound on the complex values in the table of any pass of a transform that has one factor for each point.
pub(crate) fn most_table_points(size: usize, strided: bool) -> usize {
    match pass_sizes(size, strided).len() {
        // A filter has twiddles for each direction.
        1 => size * if size.is_power_of_two() { 2 } else { 3 },
        _ => size + MAX_STRIDED_SIZE + FftPass::ROOT_SPLIT + size.div_ceil(FftPass::ROOT_SPLIT),
    }
}

/// About the multiply-adds of one line's transform.
pub(crate) fn multiplies(size: usize) -> f64 {
    2.0 * size as f64 * (size as f64).log2()
}

impl Passes {
    /// With [`Middle::Unpair`], `size` counts real samples.
    pub(crate) fn new(context: &Context, size: usize, inner: usize, ends: Ends) -> Result<Self> {
        let sizes = if ends.middle == Middle::Unpair { vec![size / 2] } else { pass_sizes(size, inner > 1) };
        let neighbours = match (sizes.len(), inner) {
            (1, 1) => Neighbours::Points,
            (1, _) if ends.load.tiled() || ends.store.tiled() => Neighbours::Both,
            _ => Neighbours::Lines,
        };
        let (mut passes, mut span) = (Vec::new(), 1);
        for (index, &radix) in sizes.iter().enumerate() {
            let mut kernel = FftPass::new(radix, neighbours, context.variants());
            kernel.middle = if index > 0 { Middle::Twiddle } else { ends.middle };
            let mut tables = kernel.twiddles();
            let stride = if sizes.len() > 1 { size / radix } else { 1 };
            let mut params = params!(inner, stride, span, roots = tables.len());
            if kernel.middle == Middle::Unpair {
                tables.extend((0..radix).map(|power| WorkgroupFft::root(power, size)));
            } else if kernel.middle == Middle::Twiddle {
                let coarse = (0..size).step_by(FftPass::ROOT_SPLIT);
                tables.extend((0..FftPass::ROOT_SPLIT).chain(coarse).map(|power| WorkgroupFft::root(power, size)));
            }
            if index == 0 {
                (kernel.load, kernel.load_factors) = (ends.load, !ends.load_factors.is_empty());
                params.set("source_factors", tables.len());
                tables.extend(ends.load_factors);
            }
            if index + 1 == sizes.len() {
                (kernel.store, kernel.store_factors) = (ends.store, !ends.store_factors.is_empty());
                // A filter twists its tiles by the same factors on both sides.
                if !tables.ends_with(ends.store_factors) {
                    tables.extend(ends.store_factors);
                }
                params.set("result_factors", tables.len() - ends.store_factors.len());
            }
            Error::check_range(
                "the floats in the tables of an FFT of this length",
                2 * tables.len(),
                0..=context.binding_floats(),
            )?;
            passes.push(Pass { kernel, tables: context.table(&tables), params, stride });
            span *= radix;
        }
        Ok(Self { size, inner, passes })
    }

    /// The number of passes.
    pub(crate) fn len(&self) -> usize {
        self.passes.len()
    }

    /// Transforms `outer` slabs. Pass `i` leaves its result in `between[i]`, and the last in `result`. `first` holds
    /// further parameters of the first pass.
    pub(crate) fn emit(
        &self,
        builder: &mut Builder,
        outer: usize,
        (source, first): (Port, Params),
        between: &[View],
        (result, finish): (Port, Finish),
    ) {
        let stored = |index: usize| Port::complex(between[index], 0..self.size, self.inner, 1.0);
        for (index, pass) in self.passes.iter().enumerate() {
            let read =
                if index == 0 { (source.clone(), first.clone()) } else { (stored(index - 1), Params::default()) };
            let written = if index + 1 == self.len() {
                (result.clone(), finish.clone())
            } else {
                (stored(index), Finish::default())
            };
            self.emit_pass(builder, pass, outer, read, written);
        }
    }

    fn emit_pass(
        &self,
        builder: &mut Builder,
        pass: &Pass,
        outer: usize,
        (source, first): (Port, Params),
        (result, finish): (Port, Finish),
    ) {
        let mut shared = pass.params.clone().with(params!(scale = 1.0)).with(first).with(finish.params);
        shared.nest("source_", source.params.clone(), "");
        shared.nest("result_", result.params.clone(), "");
        let slabs = [&source, &result]
            .into_iter()
            .filter_map(|port| if let Reach::Slabs(slab) = port.reach { Some((port.view, slab)) } else { None });
        builder.moves(&[&source, &result].map(|port| match &port.reach {
            Reach::Slabs(slab) => outer * slab,
            Reach::Within(range) => range.len(),
        }));
        for run in runs(outer, &slabs.collect::<Vec<_>>()) {
            let windows = |port: &Port| match &port.reach {
                Reach::Slabs(slab) => port.view.windows(run.start * slab..run.end * slab),
                Reach::Within(range) => port.view.windows(range.clone()),
            };
            let (lines, reads) = (run.len() * pass.stride * self.inner, windows(&source));
            let transforms = if pass.kernel.middle == Middle::Filter { 2.0 } else { 1.0 };
            for written in windows(&result) {
                for (index, read) in reads.iter().enumerate() {
                    let last = index + 1 == reads.len();
                    let slope = finish.slope.filter(|_| last).unwrap_or(1.0);
                    let own = params!(
                        first_line = run.start,
                        lines,
                        accumulate = finish.accumulate || index > 0,
                        biased = finish.biased && last,
                        slope
                    );
                    let params = shared
                        .clone()
                        .with(own)
                        .with(read.params("source", pass.kernel.load.floats()))
                        .with(written.params("result", pass.kernel.store.floats()));
                    let launch = Launch {
                        kernel: Kernel::FftPass(pass.kernel.clone()),
                        params,
                        workgroups: lines.div_ceil(pass.kernel.lines()),
                        cost: transforms * lines as f64 * multiplies(pass.kernel.fft.size()),
                    };
                    let bindings = [(&pass.tables).into(), read.binding.clone(), written.binding.clone()];
                    builder.push(&launch, bindings.into_iter().chain(finish.bindings.iter().cloned()).collect());
                }
            }
        }
    }
}
