//! Convolution as a plain sum in `f64`, to test the fast paths against.

/// The whole convolution: `signal.len() + filter.len() - 1` samples.
pub fn convolve(signal: &[f32], filter: &[f32]) -> Vec<f32> {
    let mut sums = vec![0.0; (signal.len() + filter.len()).saturating_sub(1)];
    for (start, &sample) in signal.iter().enumerate() {
        for (sum, &tap) in sums[start..].iter_mut().zip(filter) {
            *sum += f64::from(sample) * f64::from(tap);
        }
    }
    sums.into_iter().map(|sum| sum as f32).collect()
}
