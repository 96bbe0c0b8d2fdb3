//! The salience of every pitch over time, for display.

/// Salience as columns of log-spaced pitch bins. A column holds the largest values of one or more frames.
#[derive(Clone, Debug, PartialEq)]
pub struct DenseSalience {
    /// The pitch of bin 0.
    pub lowest_hz: f32,
    /// The spacing of the bins.
    pub cents_per_bin: f32,
    /// Bins in a column.
    pub bins: usize,
    /// The time from one frame to the next.
    pub hop_seconds: f64,
    /// Frames pooled into each column; the last may hold fewer.
    pub frames_per_column: usize,
    /// Frames in all.
    pub frames: usize,
    /// The columns, one after another, lowest pitch first. No value is negative.
    pub values: Vec<f32>,
}

impl DenseSalience {
    /// The columns, in order of time.
    pub fn columns(&self) -> std::slice::ChunksExact<'_, f32> {
        self.values.chunks_exact(self.bins)
    }

    /// Appends whole frames, halving the time resolution whenever there would be more than `max_columns`.
    pub fn extend(&mut self, frames: &[f32], max_columns: usize) {
        for frame in frames.chunks_exact(self.bins) {
            if self.frames / self.frames_per_column >= max_columns.max(1) {
                self.values = self.values.chunks(2 * self.bins).flat_map(|pair| pooled(pair, self.bins)).collect();
                self.frames_per_column *= 2;
            }
            let start = self.frames / self.frames_per_column * self.bins;
            self.values.resize(start + self.bins, 0.0);
            self.values[start..].iter_mut().zip(frame).for_each(|(kept, new)| *kept = kept.max(*new));
            self.frames += 1;
        }
    }
}

/// The maximum of one or two columns.
fn pooled(columns: &[f32], bins: usize) -> impl Iterator<Item = f32> {
    columns[..bins].iter().zip(&columns[columns.len() - bins..]).map(|(first, last)| first.max(*last))
}
