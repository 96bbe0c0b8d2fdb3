//! One pass, ready to run.

use fearless_simd::Level;

use super::costs::CpuCosts;
use super::direct::{Product, WeightGradient};
use super::spectral::CpuSpectral;
use super::staged::CpuStaged;
use crate::Result;
use crate::conv::plan::{Pass, Route, too_little_scratch};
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
}

/// The scratch floats that a pass needs.
#[derive(Clone, Copy, Default)]
pub(super) struct Needs {
    pub(super) shared: usize,
    pub(super) each_thread: usize,
    /// Whether the work repays waking other threads.
    pub(super) parallel: bool,
}

pub(super) struct Step {
    work: Work,
    needs: Needs,
    budget: usize,
}

enum Work {
    Products(Vec<Product>),
    WeightGradient(Box<WeightGradient>),
    Spectral(Box<CpuSpectral>),
    Staged(Box<CpuStaged>),
}

impl Step {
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
        let budget = spec.scratch_bytes / 4;
        let work = match route {
            Route::Direct { mut gathers, winograd } if pass == Pass::WeightGradient => {
                Work::WeightGradient(Box::new(WeightGradient::new(gathers.remove(0), winograd, budget, level)))
            }
            Route::Direct { gathers, winograd } => Work::Products(
                gathers
                    .into_iter()
                    .map(|gather| Product::new(gather, winograd, fixed_weights, level))
                    .collect::<Result<_>>()?,
            ),
            Route::Spectral(plan, blocks) => Work::Spectral(Box::new(CpuSpectral::new(*plan, blocks, level)?)),
            Route::Staged(staged) => Work::Staged(Box::new(CpuStaged::new(*staged, pass, fixed_weights, level)?)),
        };
        let needs = match &work {
            Work::Products(products) => {
                products.iter().map(Product::needs).fold(Needs::default(), |most, needs| Needs {
                    shared: 0,
                    each_thread: most.each_thread.max(needs.each_thread),
                    parallel: most.parallel || needs.parallel,
                })
            }
            Work::WeightGradient(gradient) => gradient.needs(),
            Work::Spectral(spectral) => spectral.needs(),
            Work::Staged(staged) => staged.needs(),
        };
        if needs.shared + needs.each_thread > budget {
            return Err(too_little_scratch(4 * (needs.shared + needs.each_thread) as u64, spec.scratch_bytes));
        }
        Ok(Self { work, needs, budget })
    }

    pub(super) fn needs(&self) -> Needs {
        self.needs
    }

    /// The scratch floats to run with: enough for each thread that the budget allows.
    pub(super) fn scratch_len(&self) -> usize {
        let Needs { shared, each_thread, parallel } = self.needs;
        let threads = if parallel { rayon::current_num_threads() } else { 1 };
        shared + each_thread * threads.min((self.budget - shared) / each_thread)
    }

    pub(super) fn run(&mut self, call: Call, target: &mut [f32], scratch: &mut [f32]) -> Result<()> {
        match &mut self.work {
            Work::Products(products) => products.iter_mut().for_each(|product| product.run(call, target, scratch)),
            Work::WeightGradient(gradient) => gradient.run(call, target, scratch),
            Work::Spectral(spectral) => spectral.run(call, target, scratch),
            Work::Staged(staged) => staged.run(call, target, scratch)?,
        }
        Ok(())
    }
}
