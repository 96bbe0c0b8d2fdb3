//! One pass, ready to run.

use fearless_simd::Level;

use super::costs::CpuCosts;
use super::line::Finish;
use super::spectral::CpuSpectral;
use super::staged::CpuStaged;
use super::{across, along};
use crate::Result;
use crate::conv::plan::{Gather, Pass, Route, too_little_scratch};
use crate::conv::{Algorithm, ConvSpec};

/// The operands of a [`Pass`], but for its target.
#[derive(Clone, Copy)]
pub(super) struct Call<'a> {
    pub(super) first: &'a [f32],
    pub(super) second: &'a [f32],
    pub(super) mix: Option<&'a [f32]>,
    pub(super) bias: Option<&'a [f32]>,
    /// The activation's factor on negative results.
    pub(super) slope: f32,
    /// Whether a weight gradient is added to its target.
    pub(super) accumulate: bool,
}

impl<'a> Call<'a> {
    pub(super) fn new(first: &'a [f32], second: &'a [f32], mix: Option<&'a [f32]>) -> Self {
        Self { first, second, mix, bias: None, slope: 1.0, accumulate: false }
    }

    /// What happens to the sums of a target channel.
    #[inline(always)]
    pub(super) fn finish(&self, channel: usize) -> Finish {
        Finish { bias: self.bias.map_or(0.0, |bias| bias[channel]), slope: self.slope, ..Finish::PLAIN }
    }
}

/// The scratch floats that a pass needs.
#[derive(Clone, Copy)]
pub(super) struct Needs {
    pub(super) shared: usize,
    pub(super) each_thread: usize,
}

pub(super) struct Step {
    work: Work,
    needs: Needs,
    budget: usize,
    /// Whether the work repays waking other threads.
    pub(super) parallel: bool,
}

pub(super) enum Work {
    Along(Vec<along::Product>),
    AlongGradient(Box<along::WeightGradient>),
    Across(Box<across::Product>),
    AcrossGradient(Box<across::WeightGradient>),
    Spectral(Box<CpuSpectral>),
    Staged(Box<CpuStaged>),
}

impl Work {
    fn along(
        spec: &ConvSpec,
        mut gathers: Vec<Gather>,
        winograd: bool,
        pass: Pass,
        fixed_weights: bool,
        level: Level,
    ) -> Result<Self> {
        if pass == Pass::WeightGradient {
            let gradient = along::WeightGradient::new(gathers.remove(0), winograd, spec.scratch_bytes / 4, level);
            return Ok(Self::AlongGradient(Box::new(gradient)));
        }
        let products = gathers.into_iter().map(|gather| along::Product::new(gather, winograd, fixed_weights, level));
        products.collect::<Result<_>>().map(Self::Along)
    }

    pub(super) fn across(
        spec: &ConvSpec,
        plan: across::Plan,
        pass: Pass,
        fixed_weights: bool,
        level: Level,
    ) -> Result<Self> {
        if pass == Pass::WeightGradient {
            let gradient = across::WeightGradient::new(plan, spec.scratch_bytes / 4, level);
            return Ok(Self::AcrossGradient(Box::new(gradient)));
        }
        Ok(Self::Across(Box::new(across::Product::new(plan, fixed_weights, level)?)))
    }
}

impl Step {
    /// Work of fewer cycles than this ends before another thread is of use.
    const SERIAL_CYCLES: f64 = 1.5e5;

    /// Plans `pass`, and says by which algorithm. The costs of direct products take no account of the budget, so `Auto`
    /// falls back on algorithms that can work in smaller pieces.
    pub(super) fn plan(spec: &ConvSpec, pass: Pass, fixed_weights: bool, level: Level) -> Result<(Self, Algorithm)> {
        let by = |algorithm| {
            let route = Route::new(&spec.with_algorithm(algorithm), pass, fixed_weights, &CpuCosts::new(level))?;
            let algorithm = route.algorithm();
            Ok((Self::new(spec, route, pass, fixed_weights, level)?, algorithm))
        };
        let others = [Algorithm::Direct, Algorithm::Fft].into_iter().filter(|_| spec.algorithm == Algorithm::Auto);
        by(spec.algorithm).or_else(|refusal| others.map(by).find_map(Result::ok).ok_or(refusal))
    }

    pub(super) fn new(spec: &ConvSpec, route: Route, pass: Pass, fixed_weights: bool, level: Level) -> Result<Self> {
        match route {
            Route::Direct { gathers, winograd } => {
                let (cost, plan) = CpuCosts::new(level).direct(spec, pass, &gathers, winograd);
                let step = |work| Self::within_budget(spec, work, cost > Self::SERIAL_CYCLES);
                // A box may not fit a small budget.
                if let Some(Ok(across)) =
                    plan.map(|plan| Work::across(spec, plan, pass, fixed_weights, level).and_then(step))
                {
                    return Ok(across);
                }
                step(Work::along(spec, gathers, winograd, pass, fixed_weights, level)?)
            }
            Route::Spectral(plan, blocks) => {
                let parallel = plan.whole().spectra().iter().sum::<u64>() * plan.points() as u64 > 1 << 15;
                Self::within_budget(spec, Work::Spectral(Box::new(CpuSpectral::new(*plan, blocks, level)?)), parallel)
            }
            Route::Staged(staged) => {
                let staged = CpuStaged::new(*staged, pass, fixed_weights, level)?;
                let parallel = staged.inner.parallel;
                Self::within_budget(spec, Work::Staged(Box::new(staged)), parallel)
            }
        }
    }

    pub(super) fn within_budget(spec: &ConvSpec, work: Work, parallel: bool) -> Result<Self> {
        let budget = spec.scratch_bytes / 4;
        let needs = match &work {
            Work::Along(products) => Needs {
                shared: 0,
                each_thread: products.iter().map(|product| product.needs().each_thread).fold(1, usize::max),
            },
            Work::AlongGradient(gradient) => gradient.needs(),
            Work::Across(product) => product.needs(),
            Work::AcrossGradient(gradient) => gradient.needs(),
            Work::Spectral(spectral) => spectral.needs(),
            Work::Staged(staged) => staged.needs(),
        };
        if needs.shared + needs.each_thread > budget {
            return Err(too_little_scratch(4 * (needs.shared + needs.each_thread) as u64, spec.scratch_bytes));
        }
        Ok(Self { work, needs, budget, parallel })
    }

    pub(super) fn needs(&self) -> Needs {
        self.needs
    }

    /// The size of the rearranged weights of a direct pass.
    pub(super) fn weight_bytes(&self) -> usize {
        match &self.work {
            Work::Along(products) => products.iter().map(along::Product::weight_bytes).sum(),
            Work::Across(product) => product.weight_bytes(),
            Work::Staged(staged) => staged.inner.weight_bytes(),
            Work::AlongGradient(_) | Work::AcrossGradient(_) | Work::Spectral(_) => 0,
        }
    }

    /// The scratch floats to run with: enough for each thread that the budget allows.
    pub(super) fn scratch_len(&self) -> usize {
        let Needs { shared, each_thread } = self.needs;
        let threads = if self.parallel { rayon::current_num_threads() } else { 1 };
        shared + each_thread * threads.min((self.budget - shared) / each_thread)
    }

    pub(super) fn run(&mut self, call: Call, target: &mut [f32], scratch: &mut [f32]) -> Result<()> {
        match &mut self.work {
            Work::Along(products) => products.iter_mut().for_each(|product| product.run(call, target, scratch)),
            Work::AlongGradient(gradient) => gradient.run(call, target, scratch),
            Work::Across(product) => product.run(call, target, scratch)?,
            Work::AcrossGradient(gradient) => gradient.run(call, target, scratch),
            Work::Spectral(spectral) => spectral.run(call, target, scratch),
            Work::Staged(staged) => staged.run(call, target, scratch)?,
        }
        Ok(())
    }
}
