//! The tables of Bluestein's algorithm, which turns a transform of any length into a convolution.

use std::f64::consts::PI;

use num_complex::Complex64;
use rustfft::FftPlanner;

/// With `c` for [`factors`](Self::factors), the transform of `x` is `c * inverse(fft(c * x) * spectrum)`, where both
/// transforms have `size` points and neither is scaled.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Chirp {
    /// A power of two.
    pub size: usize,
    /// `exp(-i pi j^2 / len)` for each point `j`.
    pub factors: Vec<[f32; 2]>,
    /// The transform of the conjugate chirp, over `size`.
    pub spectrum: Vec<[f32; 2]>,
}

impl Chirp {
    /// For a transform of `len` points, at least 1.
    pub fn new(len: usize) -> Self {
        let size = (2 * len - 1).next_power_of_two();
        // The square is reduced as an integer, or its rounding would spoil the angle.
        let chirp = |point: usize| Complex64::cis(-PI * ((point as u64).pow(2) % (2 * len as u64)) as f64 / len as f64);
        let wrapped = |place: usize| {
            Some(place.min(size - place))
                .filter(|&point| point < len)
                .map_or(Complex64::ZERO, |point| chirp(point).conj())
        };
        let mut spectrum: Vec<Complex64> = (0..size).map(|place| wrapped(place) / size as f64).collect();
        FftPlanner::new().plan_fft_forward(size).process(&mut spectrum);
        let rounded = |value: Complex64| [value.re as f32, value.im as f32];
        Self {
            size,
            factors: (0..len).map(chirp).map(rounded).collect(),
            spectrum: spectrum.into_iter().map(rounded).collect(),
        }
    }
}
