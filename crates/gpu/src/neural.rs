//! The trunk of the salience network. A batch is one long run of frames, in which each frame's age keeps its taps
//! within its own recording.

use std::ops::Range;
use std::sync::Mutex;

use descant_core::neural::{self, BINS, FrontEnd, INPUT_BINS, LOOK_AHEAD, Model, Plane, Row, STATE, WIDTH};
use descant_core::salience::Batch;
use descant_shaders::{Kernel, Neural, NeuralPlane};

use crate::buffers::{Pooled, STORAGE};
use crate::context::lock;
use crate::dispatch::Dispatch;
use crate::params::{Params, params};
use crate::readback::Readback;
use crate::salience::Submitted;
use crate::stage::Stage;
use crate::{Context, Result, Work};

const ROW_FLOATS: usize = size_of::<Row>() / 4;

/// Runs a [`Model`]'s trunk on a device. Only its [`Row`]s come back, unless the dense salience is asked for.
pub struct GpuNetwork {
    context: Context,
    history: usize,
    spectra: Stage,
    compress: Stage,
    layers: Vec<Layer>,
    readout: Stage,
    /// Threads take turns, so that they reuse one pair of planes.
    turn: Mutex<()>,
}

struct Layer {
    /// Pooling, and the context's update.
    context: Option<[Stage; 2]>,
    plane: Stage,
    kernel: NeuralPlane,
    multiplies: usize,
}

impl GpuNetwork {
    /// Frames in a piece, whose two planes take 56 MiB each.
    const PIECE_FRAMES: usize = 4096;

    /// Compiles the kernels and uploads the weights.
    pub async fn new(context: &Context, model: &Model) -> Result<Self> {
        let compress =
            params!(level_frames = FrontEnd::LEVEL_FRAMES, silence = FrontEnd::SILENCE, least = FrontEnd::FLOOR);
        let readout = params!(
            look_ahead = LOOK_AHEAD,
            peak_radius = Row::PEAK_RADIUS,
            least_probability = Row::LEAST_PROBABILITY
        );
        let readout_table = [model.logit(), &Row::HARMONICS.map(|bins| bins as f32)].concat();
        let build = || Self {
            context: context.clone(),
            history: model.framing().history,
            spectra: spectra_stage(context, model.front_end()),
            compress: stage(context, Neural::Compress {}, &compress, &[]),
            layers: model.planes().iter().map(|plane| Layer::new(context, plane)).collect(),
            readout: stage(context, Neural::Readout {}, &readout, &readout_table),
            turn: Mutex::new(()),
        };
        context.checked(build).await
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
        let (dispatches, [rows, shares, _others @ ..]) = self.bind(&inputs, early + kept);
        context.submit(&dispatches.iter().collect::<Vec<_>>(), None);
        let wanted = [(&rows, ROW_FLOATS), (&shares, BINS)];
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

    /// The most frames in a piece.
    fn room(&self) -> usize {
        (self.context.binding_floats() / (BINS * WIDTH) - NeuralPlane::SPARE_FRAMES).min(Self::PIECE_FRAMES)
    }

    /// The samples, starts and ages of some frames.
    fn upload(&self, batch: &Batch, frames: Range<usize>) -> [Pooled; 3] {
        let (context, starts) = (&self.context, &batch.starts()[frames.clone()]);
        let samples = &batch.samples()[starts[0] as usize..starts[starts.len() - 1] as usize + FrontEnd::FRAME_SIZE];
        let ages = batch.ages()[frames].iter().zip(0..).map(|(&age, index)| age.min(index));
        [
            context.upload_pooled(samples),
            context.upload_pooled(&starts.iter().map(|start| start - starts[0]).collect::<Vec<_>>()),
            context.upload_pooled(&ages.chain([0; NeuralPlane::SPARE_FRAMES]).collect::<Vec<_>>()),
        ]
    }

    /// Every dispatch with its multiplies; then the rows, the shares, and the other buffers that they use.
    fn bind(&self, [samples, starts, ages]: &[Pooled; 3], frames: usize) -> (Vec<(Dispatch, f64)>, [Pooled; 5]) {
        let context = &self.context;
        let [spectra, records, rows, mut source, mut result] =
            [2 * (INPUT_BINS + 1), 2 * (WIDTH + STATE), ROW_FLOATS, BINS * WIDTH, BINS * WIDTH]
                .map(|floats| context.borrow_buffer(floats * (frames + NeuralPlane::SPARE_FRAMES), STORAGE));
        let light =
            |stage: &Stage, buffers: &[&Pooled]| (stage.dispatch(context, None, buffers.iter().copied(), frames), 0.0);
        let mut dispatches =
            vec![light(&self.spectra, &[samples, starts, &spectra]), light(&self.compress, &[ages, &spectra, &source])];
        for layer in &self.layers {
            let mut buffers = vec![ages, &source, &result];
            if let Some([pool, update]) = &layer.context {
                dispatches.extend([light(pool, &[&source, &records]), light(update, &[ages, &records])]);
                buffers.push(&records);
            }
            let workgroups = layer.kernel.workgroups(frames);
            dispatches.push((
                layer.plane.dispatch(context, None, buffers, workgroups),
                frames as f64 * layer.multiplies as f64,
            ));
            std::mem::swap(&mut source, &mut result);
        }
        dispatches.push(light(&self.readout, &[ages, &source, &records, &spectra, &rows, &result]));
        (dispatches, [rows, result, source, spectra, records])
    }
}

fn stage(context: &Context, kernel: Neural, params: &Params, table: &[f32]) -> Stage {
    Stage::new(context, &Kernel::Neural(kernel), params, (!table.is_empty()).then(|| context.table(table)))
}

impl Layer {
    fn new(context: &Context, plane: &Plane) -> Self {
        let mut kernel = NeuralPlane::new(plane.input, plane.output, context.variants());
        kernel.blended = plane.taps.iter().any(|tap| tap.share != 0.0);
        (kernel.residual, kernel.context) = (plane.residual.is_some(), plane.context.is_some());
        let taps: Vec<f32> =
            plane.taps.iter().flat_map(|tap| [tap.lag as f32, tap.shift as f32, tap.share, 0.0]).collect();
        let [_, outputs] = plane.output;
        let params = params!(
            weights = plane.taps.len(),
            bias = plane.taps.len() + plane.weights.len() / 4,
            bias_stride = if plane.bias.len() > outputs { outputs / 4 } else { 0 },
            residual_lag = plane.residual.unwrap_or(0),
        );
        let table = [&taps[..], &plane.weights, &plane.bias].concat();
        Self {
            context: plane.context.as_ref().map(|summary| context_stages(context, summary)),
            multiplies: plane.multiplies(),
            plane: stage(context, Neural::Plane(kernel.clone()), &params, &table),
            kernel,
        }
    }
}

fn context_stages(context: &Context, neural::Context { update, bias, .. }: &neural::Context) -> [Stage; 2] {
    let table = [&[update.bias][..], &update.weights, &[bias.bias], &bias.weights].concat();
    let params = params!(inputs = update.inputs, frames_apart = update.lags[1]);
    [
        stage(context, Neural::Pool {}, &Params::default(), &[]),
        stage(context, Neural::Context {}, &params, table.as_flattened()),
    ]
}

fn spectra_stage(context: &Context, FrontEnd { windows: [long, short], filters, .. }: &FrontEnd) -> Stage {
    let fft = Neural::fft();
    let mut table = fft.twiddles();
    let params =
        params!(windows = table.len(), filters = table.len() + long.len(), offset_share = FrontEnd::OFFSET_SHARE);
    table.extend(long.iter().zip(short).map(|(&long, &short)| [long, short]));
    let mut offset = table.len() + filters.len() + 1;
    for filter in filters {
        table.push([filter.first as f32, offset as f32]);
        offset += filter.weights.len();
    }
    table.push([0.0, offset as f32]);
    table.extend(filters.iter().flat_map(|filter| &filter.weights).map(|&weight| [weight; 2]));
    stage(context, Neural::Spectra { fft }, &params, table.as_flattened())
}
