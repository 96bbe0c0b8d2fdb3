//! The trunk of the salience network. A batch is one long run of frames, in which each frame's age keeps its taps
//! within its own recording.

mod fusion;
mod stages;

use std::ops::Range;
use std::sync::Mutex;

use descant_core::neural::{BINS, FrontEnd, INPUT_BINS, Model, Plane, Row, STATE, WIDTH};
use descant_core::salience::Batch;
use descant_shaders::{Knob, Neural, NeuralPlanes};

use self::fusion::Fused;
use crate::buffers::{Pooled, STORAGE};
use crate::context::lock;
use crate::dispatch::Dispatch;
use crate::readback::Readback;
use crate::salience::Submitted;
use crate::stage::Stage;
use crate::{Context, Result, Work};

const ROW_FLOATS: usize = size_of::<Row>() / 4;
/// The floats of a frame's spectra, and of its record, as `neural/shapes.wgsl` lays them out.
const SPECTRA_FLOATS: usize = 2 * (INPUT_BINS + 1);
const RECORD_FLOATS: usize = 2 * (WIDTH + STATE);

/// Runs a [`Model`]'s trunk on a device. Only its [`Row`]s come back, unless the dense salience is asked for.
pub struct GpuNetwork {
    context: Context,
    history: usize,
    spectra: Stage,
    compress: Stage,
    groups: Vec<Group>,
    readout: Stage,
    refine: Stage,
    /// Threads take turns, so that they reuse one pair of planes.
    turn: Mutex<()>,
}

/// Layers that share a kernel.
struct Group {
    /// The update of the first layer's context, which runs before.
    summary: Option<Stage>,
    stage: Stage,
    kernel: NeuralPlanes,
    step: usize,
    /// The multiply-adds of one frame.
    multiplies: usize,
    /// The floats of one frame that it reads and that it writes.
    frame_floats: [usize; 2],
}

impl Group {
    fn new(context: &Context, fused: Fused) -> Self {
        let (params, table) = fused.constants();
        Self {
            summary: fused.planes[0].context.as_ref().map(|summary| stages::summary(context, summary)),
            stage: stages::stage(context, Neural::Planes(fused.kernel.clone()), &params, &table),
            step: fused.step,
            multiplies: fused.planes.iter().map(Plane::multiplies).sum(),
            frame_floats: fused.frame_floats(),
            kernel: fused.kernel,
        }
    }
}

impl GpuNetwork {
    /// Compiles the kernels and uploads the weights.
    pub async fn new(context: &Context, model: &Model) -> Result<Self> {
        let groups = fusion::fuse(model.planes(), context.variants());
        let build = || Self {
            context: context.clone(),
            history: model.framing().history,
            spectra: stages::spectra(context, model.front_end()),
            compress: stages::compress(context),
            groups: groups.into_iter().map(|fused| Group::new(context, fused)).collect(),
            readout: stages::readout(context, model),
            refine: stages::refine(context),
            turn: Mutex::new(()),
        };
        context.checked(build).await
    }

    /// The dispatches on so many `frames`, and the bytes that they move for each frame. Each operand counts once for
    /// each kernel that reads or writes it, and again where a workgroup's warm-up repeats it.
    pub fn counts(&self, frames: usize) -> (usize, f64) {
        let hop = (descant_core::neural::FRAME_SECONDS * f64::from(FrontEnd::SAMPLE_RATE)) as usize;
        let around = [
            hop + SPECTRA_FLOATS,
            SPECTRA_FLOATS + 4 * INPUT_BINS,
            BINS * WIDTH + RECORD_FLOATS + SPECTRA_FLOATS + ROW_FLOATS + BINS,
            hop + ROW_FLOATS,
        ];
        let moved = |group: &Group| {
            let [read, written] = group.frame_floats;
            let records = RECORD_FLOATS * (usize::from(group.kernel.has_records()) + 2 * group.summary.iter().len());
            read as f64 * group.kernel.launch(frames, group.step).2 + (written + records) as f64
        };
        let dispatches = around.len() + self.groups.iter().map(|group| 1 + group.summary.iter().len()).sum::<usize>();
        (dispatches, 4.0 * (around.iter().sum::<usize>() as f64 + self.groups.iter().map(moved).sum::<f64>()))
    }

    /// The device it runs on.
    pub fn context(&self) -> &Context {
        &self.context
    }

    /// Starts on every frame of `batch`, which a `Framer` of the model's framing filled, and returns at once.
    pub fn submit(&self, batch: &Batch, dense: bool) -> Submitted<'_> {
        let all = batch.starts().len();
        let piece = batch.frames().div_ceil(batch.frames().div_ceil(self.room() - self.history).max(1)).max(1);
        Submitted::new(&self.context, ROW_FLOATS, || {
            let pieces = (all - batch.frames()..all).step_by(piece).map(|first| (first, piece.min(all - first)));
            pieces.map(|(first, frames)| (frames, self.submit_piece(batch, first, frames, dense))).collect()
        })
    }

    fn submit_piece(&self, batch: &Batch, first: usize, kept: usize, dense: bool) -> Readback {
        let (context, early) = (&self.context, self.history.min(batch.ages()[first] as usize));
        let inputs = self.upload(batch, first - early..first + kept);
        let _turn = lock(&self.turn);
        let (dispatches, buffers) = self.bind(&inputs, early + kept);
        context.submit(&dispatches.iter().collect::<Vec<_>>(), None);
        let wanted = [(&buffers[0], ROW_FLOATS), (&buffers[1], BINS)];
        let wanted = wanted.map(|(buffer, floats)| (&**buffer, 4 * (early * floats) as u64, kept * floats));
        let encoder = context.device().create_command_encoder(&Default::default());
        context.submit_and_read(encoder, &wanted[..1 + usize::from(dense)])
    }

    /// The kernels on the first piece of `batch`, with no upload or download, and the buffers that they need.
    pub(crate) fn kernels_alone(&self, batch: &Batch) -> (Work, Vec<Pooled>) {
        let frames = batch.starts().len().min(self.room());
        let inputs = self.upload(batch, 0..frames);
        let (dispatches, buffers) = self.bind(&inputs, frames);
        (Work::unowned(&self.context, dispatches), inputs.into_iter().chain(buffers).collect())
    }

    /// The most frames in a piece. Its two planes take 56 MiB each, or twice that on a GPU with many registers,
    /// which is a large one and needs more frames to fill it.
    fn room(&self) -> usize {
        let wanted = if self.context.variants()[Knob::NeuralCells] > 1 { 8192 } else { 4096 };
        (self.context.binding_floats() / (BINS * WIDTH)).min(wanted)
    }

    /// The samples, starts and ages of some frames.
    fn upload(&self, batch: &Batch, frames: Range<usize>) -> [Pooled; 3] {
        let (context, starts) = (&self.context, &batch.starts()[frames.clone()]);
        let samples = &batch.samples()[starts[0] as usize..starts[starts.len() - 1] as usize + FrontEnd::FRAME_SIZE];
        let ages = batch.ages()[frames].iter().zip(0..).map(|(&age, index)| age.min(index));
        [
            context.upload_pooled(samples),
            context.upload_pooled(&starts.iter().map(|start| start - starts[0]).collect::<Vec<_>>()),
            context.upload_pooled(&ages.collect::<Vec<_>>()),
        ]
    }

    /// Every dispatch with its multiplies, and the buffers that they use, of which the rows and the shares come first.
    fn bind(&self, [samples, starts, ages]: &[Pooled; 3], frames: usize) -> (Vec<(Dispatch, f64)>, Vec<Pooled>) {
        let context = &self.context;
        let [spectra, records, rows, mut source, mut result] =
            [SPECTRA_FLOATS, RECORD_FLOATS, ROW_FLOATS, BINS * WIDTH, BINS * WIDTH]
                .map(|floats| context.borrow_buffer(floats * frames, STORAGE));
        let light =
            |stage: &Stage, buffers: &[&Pooled]| (stage.dispatch(context, None, buffers.iter().copied(), frames), 0.0);
        let mut dispatches =
            vec![light(&self.spectra, &[samples, starts, &spectra]), light(&self.compress, &[ages, &spectra, &source])];
        let mut extents = Vec::new();
        for group in &self.groups {
            dispatches.extend(group.summary.iter().map(|summary| light(summary, &[ages, &records])));
            let (turns, workgroups, repeats) = group.kernel.launch(frames, group.step);
            let extent = context.upload_pooled(&[frames as u32, turns as u32]);
            let buffers =
                [&extent, ages, &source, &result].into_iter().chain(group.kernel.has_records().then_some(&records));
            let cost = repeats * frames as f64 * group.multiplies as f64;
            dispatches.push((group.stage.dispatch(context, None, buffers, workgroups), cost));
            extents.push(extent);
            std::mem::swap(&mut source, &mut result);
        }
        dispatches.push(light(&self.readout, &[ages, &source, &records, &spectra, &rows, &result]));
        dispatches.push(light(&self.refine, &[ages, samples, starts, &rows]));
        (dispatches, [rows, result, source, spectra, records].into_iter().chain(extents).collect())
    }
}
