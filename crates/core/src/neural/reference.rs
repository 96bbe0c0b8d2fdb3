//! The trunk, written plainly and slowly, to check the tuned paths against.

use bytemuck::Zeroable;

use super::refine::refine;
use super::{BINS, FrontEnd, LOOK_AHEAD, Model, Plane, Row, STATE, Series, WIDTH};
use crate::salience::{Batch, BatchOutput, Candidate};

/// Values by frame.
type Frames = Vec<Vec<f32>>;

/// The row and the shares of each frame of a `batch` that holds one recording from its start.
pub fn run(model: &Model, batch: &Batch) -> Vec<(Row, Vec<f32>)> {
    let (spectra, levels): (Frames, Vec<f32>) =
        batch.starts().iter().map(|&start| spectra(model.front_end(), &batch.samples()[start as usize..])).unzip();
    let compress = |(frame, both): (usize, &Vec<f32>)| {
        let recent = &levels[(frame + 1).saturating_sub(FrontEnd::LEVEL_FRAMES)..=frame];
        let level = recent.iter().sum::<f32>() / recent.len() as f32 + FrontEnd::SILENCE;
        both.iter().map(|magnitude| 0.5 * (magnitude / level + FrontEnd::FLOOR).ln() + 0.5).collect()
    };
    let mut values: Frames = spectra.iter().enumerate().map(compress).collect();
    let mut states = vec![Vec::new(); values.len()];
    for plane in model.planes() {
        let mut biases = vec![vec![0.0; STATE]; values.len()];
        if let Some(context) = &plane.context {
            let inputs = values.iter().zip(&states).map(|(frame, state)| [&pool(frame), &state[..]].concat()).collect();
            states = series(&context.update, &inputs);
            states.iter_mut().flatten().for_each(|value| *value = value.max(0.0));
            biases = series(&context.bias, &states);
        }
        values = (0..values.len()).map(|frame| convolve(plane, &values[..=frame], &biases[frame])).collect();
    }
    let read = |frame: usize| {
        let (mut row, shares) = read_out(model.logit(), &values[frame]);
        row.state.copy_from_slice(&states[frame]);
        if let Some(described) = frame.checked_sub(LOOK_AHEAD) {
            let harmonics =
                Row::HARMONICS.iter().filter_map(|up| spectra[described].get(2 * (row.top_bin as usize + up) + 1));
            (row.level, row.strength) = (levels[described], harmonics.sum());
        }
        refine(batch, frame, &mut row);
        (row, shares)
    };
    (0..values.len()).map(read).collect()
}

/// The largest difference between `output`, which is dense, and [`run`] on the same `batch`.
pub fn worst_difference(model: &Model, batch: &Batch, output: &BatchOutput) -> f32 {
    let (wanted, rows) = (run(model, batch), Row::all(output));
    assert_eq!((rows.len(), output.dense.len()), (wanted.len(), wanted.len() * BINS));
    let flat = |row: &Row, shares: &[f32]| {
        // Which of the unlikely peaks is kept, and where it lies, turns on rounding.
        let peaks = row
            .candidates
            .iter()
            .take(2)
            .flat_map(|found| [found.salience, found.cents * found.salience / BINS as f32]);
        let clear = [row.level, row.strength, row.top_bin].map(|value| value * f32::from(row.certainty > 0.5));
        row.embedding().iter().chain(shares).copied().chain(peaks).chain(clear).collect::<Vec<f32>>()
    };
    let frames = wanted.iter().zip(rows.iter().zip(output.dense.chunks(BINS)));
    let pairs = frames.flat_map(|((want, shares), (got, dense))| flat(want, shares).into_iter().zip(flat(got, dense)));
    pairs.map(|(want, got)| (want - got).abs() / want.abs().max(1.0)).max_by(f32::total_cmp).unwrap_or(0.0)
}

/// The long and the short magnitude of each log bin, and the level.
fn spectra(front_end: &FrontEnd, samples: &[f32]) -> (Vec<f32>, f32) {
    let frame = &samples[..FrontEnd::FRAME_SIZE];
    let mean = frame.iter().map(|&sample| f64::from(sample)).sum::<f64>() / frame.len() as f64;
    let fft = realfft::RealFftPlanner::<f64>::new().plan_fft_forward(FrontEnd::FFT_SIZE);
    let bins = front_end.windows.each_ref().map(|window| {
        let mut padded: Vec<f64> =
            frame.iter().zip(window).map(|(&x, &w)| (f64::from(x) - mean) * f64::from(w)).collect();
        padded.resize(FrontEnd::FFT_SIZE, 0.0);
        let mut bins = fft.make_output_vec();
        fft.process(&mut padded, &mut bins).expect("the buffers have the transform's sizes");
        bins
    });
    let filtered = front_end.filters.iter().flat_map(|filter| {
        bins.iter()
            .map(|bins| filter.weights.iter().zip(&bins[filter.first..]).map(|(w, bin)| w * bin.norm() as f32).sum())
    });
    let both: Vec<f32> = filtered.collect();
    let power = both.iter().step_by(2).map(|long| long * long).sum::<f32>() / front_end.filters.len() as f32;
    (both, power.sqrt() + FrontEnd::OFFSET_SHARE * mean.abs() as f32)
}

fn pool(frame: &[f32]) -> Vec<f32> {
    (0..WIDTH).map(|channel| frame[channel..].iter().step_by(WIDTH).copied().fold(0.0, f32::max)).collect()
}

fn series(layer: &Series, inputs: &Frames) -> Frames {
    let apply = |frame: usize| {
        let mut sums = layer.bias.to_vec();
        for (&lag, weights) in layer.lags.iter().zip(layer.weights.chunks(layer.inputs)) {
            for (input, weights) in inputs.get(frame.wrapping_add_signed(-lag)).into_iter().flatten().zip(weights) {
                sums.iter_mut().zip(weights).for_each(|(sum, weight)| *sum += input * weight);
            }
        }
        sums
    };
    (0..inputs.len()).map(apply).collect()
}

/// The output at the last of `frames`.
fn convolve(plane: &Plane, frames: &[Vec<f32>], context: &[f32]) -> Vec<f32> {
    let ([_, inputs], [bins, outputs]) = (plane.input, plane.output);
    let read = |lag: usize, bin: isize, channel: usize| {
        let (frame, bin) = (frames.iter().rev().nth(lag)?, usize::try_from(bin).ok()?);
        frame.get(bin * inputs + channel).copied()
    };
    let cell = |bin: usize| {
        let mut sums: Vec<f32> =
            (0..outputs).map(|at| plane.bias[(bin * outputs + at) % plane.bias.len()] + context[at]).collect();
        for (index, weights) in plane.weights.chunks(outputs).enumerate() {
            let tap = plane.taps[index / inputs];
            let [below, above] =
                [0, 1].map(|up| read(tap.lag, bin as isize + tap.shift + up, index % inputs).unwrap_or(0.0));
            sums.iter_mut()
                .zip(weights)
                .for_each(|(sum, weight)| *sum += weight * (below + tap.share * (above - below)));
        }
        let kept = move |channel: usize| plane.residual.and_then(|lag| read(lag, bin as isize, channel)).unwrap_or(0.0);
        sums.into_iter().enumerate().map(move |(channel, sum)| sum.max(0.0) + kept(channel))
    };
    (0..bins).flat_map(cell).collect()
}

fn read_out(logit: &[f32], frame: &[f32]) -> (Row, Vec<f32>) {
    let logits: Vec<f32> = frame.chunks(WIDTH).map(|cell| cell.iter().zip(logit).map(|(x, w)| x * w).sum()).collect();
    let top = (0..BINS).rev().max_by(|&a, &b| logits[a].total_cmp(&logits[b])).expect("there are bins");
    let total: f32 = logits.iter().map(|logit| (logit - logits[top]).exp()).sum();
    let shares: Vec<f32> = logits.iter().map(|logit| (logit - logits[top]).exp() / total).collect();
    let mut row = Row { certainty: 4.0 * shares[top], top_bin: top as f32, ..Row::zeroed() };
    row.pooled.copy_from_slice(&pool(frame));
    row.attended = std::array::from_fn(|channel| (0..BINS).map(|bin| shares[bin] * frame[bin * WIDTH + channel]).sum());
    let peak = |bin: usize| {
        let near = bin.saturating_sub(Row::PEAK_RADIUS)..BINS.min(bin + Row::PEAK_RADIUS + 1);
        let salience: f32 = shares[near.clone()].iter().sum();
        Candidate { cents: near.map(|bin| bin as f32 * shares[bin]).sum::<f32>() / salience, salience }
    };
    let tops = (1..BINS - 1).filter(|&bin| shares[bin] > shares[bin - 1] && shares[bin] >= shares[bin + 1]);
    let mut peaks: Vec<_> = tops.map(peak).filter(|found| found.salience > Row::LEAST_PROBABILITY).collect();
    peaks.sort_by(|a, b| b.salience.total_cmp(&a.salience));
    row.candidates.iter_mut().zip(peaks).for_each(|(slot, found)| *slot = found);
    (row, shares)
}
