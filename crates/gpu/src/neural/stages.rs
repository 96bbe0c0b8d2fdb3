//! The parameters and tables of the kernels around the trunk's layers.

use descant_core::neural::{self, BINS_PER_OCTAVE, FrontEnd, LOOK_AHEAD, LOWEST_HZ, Model, Row};
use descant_shaders::{Kernel, Neural, WorkgroupFft};

use crate::Context;
use crate::params::{Params, params};
use crate::stage::Stage;

pub(super) fn stage(context: &Context, kernel: Neural, params: &Params, table: &[f32]) -> Stage {
    Stage::new(context, &Kernel::Neural(kernel), params, (!table.is_empty()).then(|| context.table(table)))
}

pub(super) fn spectra(context: &Context, FrontEnd { windows: [long, short], filters, .. }: &FrontEnd) -> Stage {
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

pub(super) fn compress(context: &Context) -> Stage {
    let params = params!(level_frames = FrontEnd::LEVEL_FRAMES, silence = FrontEnd::SILENCE, least = FrontEnd::FLOOR);
    stage(context, Neural::Compress {}, &params, &[])
}

pub(super) fn summary(context: &Context, neural::Context { update, bias, .. }: &neural::Context) -> Stage {
    let table = [&[update.bias][..], &update.weights, &[bias.bias], &bias.weights].concat();
    let params = params!(inputs = update.inputs, frames_apart = update.lags[1]);
    stage(context, Neural::Context {}, &params, table.as_flattened())
}

pub(super) fn readout(context: &Context, model: &Model) -> Stage {
    let params =
        params!(look_ahead = LOOK_AHEAD, peak_radius = Row::PEAK_RADIUS, least_probability = Row::LEAST_PROBABILITY);
    stage(context, Neural::Readout {}, &params, &[model.logit(), &Row::HARMONICS.map(|bins| bins as f32)].concat())
}

pub(super) fn refine(context: &Context) -> Stage {
    let params = params!(
        look_ahead = LOOK_AHEAD,
        harmonics = Row::MEASURED_HARMONICS,
        lowest_cycles = LOWEST_HZ as f32 * FrontEnd::FRAME_SIZE as f32 / FrontEnd::SAMPLE_RATE as f32,
        bins_per_octave = BINS_PER_OCTAVE as f32,
        least_share = Row::CLEAN_SHARES[0],
        clean_share = Row::CLEAN_SHARES[1],
    );
    let turns: Vec<_> = (0..FrontEnd::FRAME_SIZE).flat_map(|at| WorkgroupFft::root(at, FrontEnd::FRAME_SIZE)).collect();
    stage(context, Neural::Refine {}, &params, &turns)
}
