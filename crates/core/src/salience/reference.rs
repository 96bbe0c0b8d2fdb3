//! The four stages for one frame, written to be read. The tuned path and the WGSL are tested against these.

use realfft::RealFftPlanner;

use super::{Batch, BatchOutput, Candidate, FrameSummary, SaliencePlan, Tap};

/// A spectral peak.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Partial {
    /// Where it lies on the plan's log-frequency axis.
    pub position: f32,
    /// Its weighted magnitude, raised to the compression.
    pub strength: f32,
}

/// The magnitudes of a frame's windowed, zero-padded transform. The frame's mean is removed first, since the side
/// lobes of an offset would pass for a harmonic series.
pub fn spectrum(plan: &SaliencePlan, frame: &[f32]) -> Vec<f32> {
    let mean = frame.iter().map(|&sample| f64::from(sample)).sum::<f64>() / frame.len() as f64;
    let mut padded: Vec<f64> =
        frame.iter().zip(&plan.window).map(|(&x, &w)| (f64::from(x) - mean) * f64::from(w)).collect();
    padded.resize(plan.settings.fft_size, 0.0);
    let fft = RealFftPlanner::new().plan_fft_forward(padded.len());
    let mut bins = fft.make_output_vec();
    fft.process(&mut padded, &mut bins).expect("the lengths are the plan's own");
    bins.iter().map(|bin| bin.norm() as f32).collect()
}

/// The peaks of a spectrum that pass both filter levels, in order of frequency.
pub fn spectral_peaks(plan: &SaliencePlan, spectrum: &[f32]) -> (Vec<Partial>, FrameSummary) {
    let (mut peaks, mut valleys) = (Vec::new(), 0.0);
    for bin in plan.peak_bins.clone() {
        let [before, here, after] = [spectrum[bin - 1], spectrum[bin], spectrum[bin + 1]];
        if let Some((offset, height)) = vertex(before, here, after) {
            peaks.push((bin as f32 + offset, height * plan.loudness[bin]));
        } else if here < before && here <= after {
            valleys += here * plan.loudness[bin];
        }
    }
    let mut heights: Vec<f32> = peaks.iter().map(|&(_, height)| height).collect();
    let noisiness = valleys / heights.iter().sum::<f32>().max(SaliencePlan::SILENCE);

    heights.sort_by(|a, b| b.total_cmp(a));
    let first_level = heights.first().map_or(0.0, |largest| largest * plan.peak_floor).max(SaliencePlan::SILENCE);
    let second_level = heights.get(plan.settings.max_peaks).copied().unwrap_or(0.0);
    let partials: Vec<Partial> = peaks
        .iter()
        .filter(|&&(_, height)| height > first_level && height > second_level)
        .map(|&(bin, height)| Partial {
            position: bin.log2() * plan.bins_per_octave + plan.axis_shift,
            strength: height.powf(plan.settings.compression),
        })
        .collect();
    let total = partials.iter().map(|partial| partial.strength).sum();
    (partials, FrameSummary { total, noisiness })
}

/// The salience of every pitch, with a guard bin at each end.
pub fn salience(plan: &SaliencePlan, partials: &[Partial]) -> Vec<f32> {
    let mut axis = vec![0.0; plan.axis_bins];
    for partial in partials.iter().filter(|partial| partial.position >= 0.0) {
        let (bin, share) = (partial.position as usize, partial.position.fract());
        axis[bin] += partial.strength * (1.0 - share);
        axis[bin + 1] += partial.strength * share;
    }
    let shifted_sum = |source: &[f32], taps: &[Tap], bin: usize| -> f32 {
        taps.iter().map(|tap| tap.weight * source.get(bin + tap.offset).unwrap_or(&0.0)).sum()
    };
    let sums: Vec<f32> = (0..plan.sum_bins()).map(|bin| shifted_sum(&axis, &plan.harmonic_taps, bin)).collect();
    (0..plan.bins + 2).map(|bin| shifted_sum(&sums, &plan.smoothing_taps, bin).max(0.0)).collect()
}

/// The peaks of [`salience`] that pass the filter, strongest first.
pub fn candidates(plan: &SaliencePlan, salience: &[f32]) -> Vec<Candidate> {
    let peak = |(bin, near): (usize, &[f32])| {
        let (offset, salience) = vertex(near[0], near[1], near[2])?;
        Some(Candidate { cents: plan.lowest_cents() + (bin as f32 + offset) * plan.settings.cents_per_bin, salience })
    };
    let mut peaks: Vec<Candidate> = salience.windows(3).enumerate().filter_map(peak).collect();
    peaks.sort_by(|a, b| b.salience.total_cmp(&a.salience));
    let floor = peaks.first().map_or(0.0, |largest| largest.salience * plan.settings.candidate_floor);
    peaks.retain(|peak| peak.salience >= floor);
    peaks.truncate(plan.settings.max_candidates);
    peaks
}

/// The offset and height of the parabola through three values, if the middle one is a peak.
fn vertex(before: f32, here: f32, after: f32) -> Option<(f32, f32)> {
    (here > before && here >= after).then(|| {
        let offset = 0.5 * (after - before) / ((here - before) + (here - after));
        (offset, here + 0.25 * (after - before) * offset)
    })
}

/// The frames in which `output` differs from these references by over 0.1 % or 0.5 cent. Rounding decides near-ties
/// between peaks, so a right implementation still differs in a few frames of a thousand.
pub fn differing_frames(plan: &SaliencePlan, batch: &Batch, output: &BatchOutput) -> Vec<usize> {
    let agrees = |frame: usize| {
        let samples = &batch.samples()[batch.starts()[frame] as usize..][..plan.settings.frame_size];
        let (partials, summary) = spectral_peaks(plan, &spectrum(plan, samples));
        let salience = salience(plan, &partials);
        let mut candidates = candidates(plan, &salience);
        candidates.resize(plan.settings.max_candidates, Candidate::default());

        let tolerance = 1e-3 * salience.iter().copied().fold(0.0, f32::max);
        let row = &output.rows[frame * plan.row_len()..][..plan.row_len()];
        let [total, noisiness] = row[0];
        let dense = output.dense.chunks(plan.bins).nth(frame).unwrap_or_default();
        let found = |want: &Candidate| {
            row[1..].iter().any(|got| (got[0] - want.cents).abs() <= 0.5 && (got[1] - want.salience).abs() <= tolerance)
        };
        (total - summary.total).abs() <= 1e-3 * summary.total
            && (noisiness - summary.noisiness).abs() <= 1e-2
            && dense.iter().zip(&salience[1..]).all(|(got, want)| (got - want).abs() <= tolerance)
            && row[1..].is_sorted_by(|a, b| a[1] >= b[1])
            && candidates.iter().all(found)
    };
    (0..batch.starts().len()).filter(|&frame| !agrees(frame)).collect()
}
