//! Operations that are bound to their tensors, ready to run any number of times.

use std::ops::Range;
use std::sync::Arc;

use descant_core::Error;
use descant_shaders::Kernel;

use crate::dispatch::{Dispatch, Timestamps};
use crate::params::{Params, params};
use crate::pipelines::Pipeline;
use crate::tensor::{Binding, View, Window, runs};
use crate::{Context, GpuTensor, Result};

/// Multiply-adds, or their like, in one submission: tens of milliseconds on a small GPU. Windows resets one after 2 s.
pub(crate) const SUBMIT_COST: f64 = 4e9;
/// The most turns of a loop in one dispatch. Old versions of lavapipe end an invocation's loops after 65,535 in all.
pub(crate) const MAX_TURNS: usize = 1 << 13;

/// An operation bound to its tensors. Running it again compiles nothing and makes no buffer, and it reads whatever the
/// tensors hold at that point in the queue.
#[must_use = "work does nothing until it is submitted or recorded"]
pub struct Work {
    context: Context,
    /// Each dispatch, with its multiply-adds.
    pub(crate) dispatches: Vec<(Dispatch, f64)>,
    /// Its operands and scratch, so that their buffers are not lent out again.
    tensors: Vec<GpuTensor>,
    scratch_bytes: usize,
    traffic_floats: f64,
}

impl Work {
    /// Work that holds no tensors, because the caller keeps the buffers of its dispatches.
    pub(crate) fn unowned(context: &Context, dispatches: Vec<(Dispatch, f64)>) -> Self {
        Self { context: context.clone(), dispatches, tensors: Vec::new(), scratch_bytes: 0, traffic_floats: 0.0 }
    }

    /// Queues it in short submissions, and returns without waiting for them. [`GpuTensor::download`] and
    /// [`Context::finish`] wait.
    pub async fn submit(&self) -> Result<()> {
        self.context.checked(|| self.context.submit(&self.dispatches.iter().collect::<Vec<_>>(), None)).await
    }

    /// Records it into the caller's encoder, as one compute pass.
    pub fn record(&self, encoder: &mut wgpu::CommandEncoder) {
        // The encoder may outlive these tensors, and an upload to a recycled buffer would overtake it.
        self.tensors.iter().for_each(GpuTensor::retire);
        Dispatch::record(self.dispatches.iter().map(|(dispatch, _)| dispatch), encoder);
    }

    /// The device memory that it holds beyond its operands, tables and rearranged weights.
    pub fn scratch_bytes(&self) -> usize {
        self.scratch_bytes
    }

    /// The multiply-adds of its kernels, those spent on the padding of tiles included.
    #[doc(hidden)]
    pub fn multiplies(&self) -> f64 {
        self.dispatches.iter().map(|(_, cost)| cost).sum()
    }

    /// The bytes that its kernels read and write, counting each value once for each kernel, as a perfect cache would.
    #[doc(hidden)]
    pub fn traffic_bytes(&self) -> f64 {
        4.0 * self.traffic_floats
    }

    /// The number of kernel launches.
    #[doc(hidden)]
    pub fn dispatches(&self) -> usize {
        self.dispatches.len()
    }
}

/// A launch of a kernel, before its windows are known.
#[derive(Clone)]
pub(crate) struct Launch {
    pub(crate) kernel: Kernel,
    pub(crate) params: Params,
    pub(crate) workgroups: usize,
    pub(crate) cost: f64,
}

/// A launch that awaits the buffer of parameters.
struct Pushed {
    pipeline: Arc<Pipeline>,
    /// Where its parameters lie among the builder's words.
    words: Range<usize>,
    bindings: Vec<Binding>,
    workgroups: usize,
    cost: f64,
}

/// Collects launches into [`Work`].
pub(crate) struct Builder {
    pub(crate) context: Context,
    launches: Vec<Pushed>,
    words: Vec<u32>,
    tensors: Vec<GpuTensor>,
    scratch_bytes: usize,
    traffic_floats: f64,
}

impl Context {
    /// Queues `dispatches` in short submissions, with a timestamp in `queries` at each end of the whole.
    pub(crate) fn submit(&self, dispatches: &[&(Dispatch, f64)], queries: Option<&wgpu::QuerySet>) {
        let mut rest = dispatches;
        while !rest.is_empty() {
            let costs = rest.iter().scan(0.0, |total, (_, cost)| Some(*total).inspect(|_| *total += cost));
            let (now, later) = rest.split_at(costs.take_while(|&before| before < SUBMIT_COST).count());
            let timestamps = Timestamps {
                start: queries.filter(|_| rest.len() == dispatches.len()),
                end: queries.filter(|_| later.is_empty()),
            };
            let mut encoder = self.device().create_command_encoder(&Default::default());
            Dispatch::record_timed(now.iter().map(|(dispatch, _)| dispatch), &mut encoder, timestamps);
            self.send(Some(encoder));
            rest = later;
        }
    }

    /// Runs `build` with the device's faults captured. No result may share memory with another operand.
    pub(crate) async fn bind(
        &self,
        sources: &[&GpuTensor],
        results: &[&GpuTensor],
        build: impl FnOnce(&mut Builder) -> Result<()>,
    ) -> Result<Work> {
        let tensors: Vec<GpuTensor> = results.iter().chain(sources).map(|&tensor| tensor.clone()).collect();
        if tensors.iter().any(|tensor| !tensor.context().is_same_device(self)) {
            return Err(Error::parameter("a tensor", "of the context of its operation", "of another").into());
        }
        if (0..results.len())
            .any(|result| tensors[result + 1..].iter().any(|other| tensors[result].shares_memory_with(other)))
        {
            return Err(Error::parameter("a result", "in a buffer of its own", "in that of another operand").into());
        }
        let mut builder = Builder {
            context: self.clone(),
            launches: Vec::new(),
            words: Vec::new(),
            tensors,
            scratch_bytes: 0,
            traffic_floats: 0.0,
        };
        self.checked(|| build(&mut builder).map(|()| builder.finish())).await?
    }
}

impl Builder {
    /// `len` floats that belong to the work.
    pub(crate) fn scratch(&mut self, len: usize) -> Result<GpuTensor> {
        self.scratch_bytes += 4 * len;
        self.rearranged_weights(len)
    }

    /// `len` floats that belong to the work, and that the scratch budget leaves out.
    pub(crate) fn rearranged_weights(&mut self, len: usize) -> Result<GpuTensor> {
        let tensor = GpuTensor::allocate(&self.context, &[len])?;
        self.tensors.push(tensor.clone());
        Ok(tensor)
    }

    /// The binding of an optional operand, or of a stand-in that is never used.
    pub(crate) fn optional(&self, name: &'static str, view: Option<View>) -> Result<Binding> {
        view.map_or_else(|| Ok((&self.context.placeholder()).into()), |view| view.whole(name))
    }

    /// Counts the floats in the operands of one kernel.
    pub(crate) fn moves(&mut self, operands: &[usize]) {
        self.traffic_floats += operands.iter().map(|&floats| floats as f64).sum::<f64>();
    }

    /// `bindings` follow the parameters.
    pub(crate) fn push(&mut self, launch: &Launch, bindings: Vec<Binding>) {
        let (pipeline, start) = (self.context.pipeline(&launch.kernel), self.words.len());
        self.words.extend(launch.params.words(&pipeline.fields));
        let range = start..self.words.len().next_multiple_of(4);
        let alignment = self.context.device().limits().min_uniform_buffer_offset_alignment as usize / 4;
        self.words.resize(range.end.next_multiple_of(alignment), 0);
        self.launches.push(Pushed {
            pipeline,
            words: range,
            bindings,
            workgroups: launch.workgroups,
            cost: launch.cost,
        });
    }

    /// Launches a kernel that has one invocation for each value of `result`, in workgroups of 256. `bindings` lays out
    /// a window of the source and one of the result.
    pub(crate) fn push_each(&mut self, each: Each, bindings: impl Fn(&Window, &Window) -> Vec<Binding>) {
        let Each {
            kernel,
            params,
            slabs,
            source: (source, source_slab),
            source_unit,
            result: (result, result_slab),
            terms,
            accumulate,
        } = each;
        self.moves(&[slabs * source_slab, slabs * result_slab]);
        for run in runs(slabs, &[(source, source_slab), (result, result_slab)]) {
            let values = run.start * result_slab..run.end * result_slab;
            for written in result.windows(values.clone()) {
                let first = values.start.max(written.base.max(0) as usize);
                let count = values.end.min(written.len.wrapping_add_signed(written.base)) - first;
                let reads = source.windows(run.start * source_slab..run.end * source_slab);
                let parts =
                    reads.iter().flat_map(|read| pieces(terms.unwrap_or(1), MAX_TURNS).map(move |terms| (read, terms)));
                for (index, (read, turns)) in parts.enumerate() {
                    let mut params = params.clone().with(params!(first, count, accumulate = accumulate || index > 0));
                    params = params.with(read.params("source", source_unit)).with(written.params("result", 1));
                    if terms.is_some() {
                        params = params.with(params!(first_term = turns.start, end_term = turns.end));
                    }
                    let launch =
                        Launch { kernel: kernel.clone(), params, workgroups: count.div_ceil(256), cost: count as f64 };
                    self.push(&launch, bindings(read, &written));
                }
            }
        }
    }

    fn finish(self) -> Work {
        let Self { context, launches, words, tensors, scratch_bytes, traffic_floats } = self;
        // Several buffers, as a long list of launches may need more than one can hold.
        let mut dispatches = Vec::with_capacity(launches.len());
        for launches in launches.chunks(64) {
            let start = launches[0].words.start;
            let uniform = context.uniform(&words[start..launches[launches.len() - 1].words.end]);
            for Pushed { pipeline, words: range, bindings, workgroups, cost } in launches {
                let params = Binding {
                    buffer: uniform.clone(),
                    bytes: 4 * (range.start - start) as u64..4 * (range.end - start) as u64,
                };
                dispatches.push((
                    Dispatch::new(&context, pipeline, [&params].into_iter().chain(bindings), *workgroups),
                    *cost,
                ));
            }
        }
        Work { context, dispatches, tensors, scratch_bytes, traffic_floats }
    }
}

/// What [`Builder::push_each`] launches. Each slab of the result reads only its own slab of the source.
pub(crate) struct Each<'a> {
    pub(crate) kernel: Kernel,
    pub(crate) params: Params,
    pub(crate) slabs: usize,
    /// The source, and the floats in one of its slabs.
    pub(crate) source: (View<'a>, usize),
    /// The floats in one of the source's values.
    pub(crate) source_unit: usize,
    pub(crate) result: (View<'a>, usize),
    /// The most terms in a value's sum, if the kernel can take them a range at a time.
    pub(crate) terms: Option<usize>,
    pub(crate) accumulate: bool,
}

impl Window {
    /// The fields of `shared/window.wgsl`, counted in values of `unit` floats.
    pub(crate) fn params(&self, name: &str, unit: usize) -> Params {
        let mut params = Params::default();
        params.nest(&format!("{name}_"), params!(base = self.base / unit as isize, len = self.len / unit), "");
        params
    }
}

/// `0..count` in ranges of at most `most`. There is always one, so that a sum of no terms is still written.
pub(crate) fn pieces(count: usize, most: usize) -> impl Iterator<Item = Range<usize>> + Clone {
    let most = most.max(1);
    (0..count.max(1)).step_by(most).map(move |start| start..count.min(start.saturating_add(most)))
}
