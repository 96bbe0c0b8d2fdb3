//! A wavetable oscillator that leaves out the harmonics above Nyquist.

use std::f64::consts::TAU;
use std::sync::LazyLock;

pub(super) const MAX_HARMONICS: usize = 8;
const TABLE_BITS: u32 = 10;
const TABLE_LEN: usize = 1 << TABLE_BITS;
/// The phase counts one cycle in the whole range of a `u32`, so it wraps by itself and never drifts.
const CYCLE: f32 = (1u64 << 32) as f32;
/// No partial sum of `sin(kx) / k` up to `MAX_HARMONICS` exceeds this.
const SERIES_PEAK: f32 = 1.68;

/// One cycle, with its first value repeated at the end for interpolation.
type Table = [f32; TABLE_LEN + 1];

/// A table for each count of harmonics, from none up.
static TABLES: LazyLock<[Table; MAX_HARMONICS + 1]> = LazyLock::new(|| {
    let angle = |index| TAU * index as f64 / TABLE_LEN as f64;
    std::array::from_fn(|count| std::array::from_fn(|index| harmonic_series(angle(index), count) / SERIES_PEAK))
});

/// The sum of `sin(k * angle) / k` for `k` from 1 to `harmonics`.
pub(super) fn harmonic_series(angle: f64, harmonics: usize) -> f32 {
    let (sine, cosine) = angle.sin_cos();
    let (mut previous, mut current, mut sum) = (0.0, sine, 0.0);
    for k in 1..=harmonics {
        sum += current / k as f64;
        (previous, current) = (current, 2.0 * cosine * current - previous);
    }
    sum as f32
}

pub(super) fn harmonics_below_nyquist(cycles_per_sample: f64) -> usize {
    (1..=MAX_HARMONICS).take_while(|&k| k as f64 * cycles_per_sample < 0.5).count()
}

/// Harmonics at amplitudes 1/k, with a peak of at most 1.
#[derive(Clone, Debug)]
pub(super) struct Oscillator {
    harmonics: usize,
    /// `None` at the start of a cycle.
    table: Option<&'static Table>,
    phase: u32,
}

impl Oscillator {
    pub(super) fn new(harmonics: usize) -> Self {
        Self { harmonics, table: None, phase: 0 }
    }

    #[inline]
    pub(super) fn next(&mut self, cycles_per_sample: f32) -> f32 {
        const FRACTION_BITS: u32 = 32 - TABLE_BITS;
        // Every table is zero at the start of a cycle, so changing tables there makes no click.
        let table = self
            .table
            .get_or_insert_with(|| &TABLES[harmonics_below_nyquist(cycles_per_sample.into()).min(self.harmonics)]);
        let index = (self.phase >> FRACTION_BITS) as usize;
        let fraction = (self.phase % (1 << FRACTION_BITS)) as f32 / (1 << FRACTION_BITS) as f32;
        let sample = table[index] + fraction * (table[index + 1] - table[index]);
        let (phase, wrapped) = self.phase.overflowing_add((cycles_per_sample * CYCLE) as u32);
        self.phase = phase;
        if wrapped {
            self.table = None;
        }
        sample
    }
}
