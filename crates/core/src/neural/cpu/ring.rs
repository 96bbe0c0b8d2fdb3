//! The recent frames of a layer's input.

use crate::workers::CACHE_LINE;

/// Frames of equal length, each between margins of zeros, so that taps beyond the axis need no test.
pub(super) struct Ring {
    memory: Vec<f32>,
    /// Where frame 0 starts: on a cache line.
    origin: usize,
    len: usize,
    stride: usize,
    depth: usize,
    /// Frames written since the last reset.
    written: usize,
}

impl Ring {
    /// Keeps `reach` frames besides the newest.
    pub(super) fn new(len: usize, margin: usize, reach: usize) -> Self {
        let margin = margin.next_multiple_of(CACHE_LINE);
        let (stride, depth) = (len.next_multiple_of(CACHE_LINE) + margin, reach + 1);
        let memory = vec![0.0; depth * stride + margin + CACHE_LINE];
        let origin = memory.as_ptr().align_offset(4 * CACHE_LINE).min(CACHE_LINE) + margin;
        Self { memory, origin, len, stride, depth, written: 0 }
    }

    pub(super) fn reset(&mut self) {
        self.written = 0;
    }

    /// Room for the next frame, which replaces the oldest.
    #[inline(always)]
    pub(super) fn next(&mut self) -> &mut [f32] {
        self.written += 1;
        &mut self.memory[self.origin + (self.written - 1) % self.depth * self.stride..][..self.len]
    }

    /// The frame `lag` before the newest, if there was one, from `offset` on. The offset may lie in a margin.
    #[inline(always)]
    pub(super) fn past(&self, lag: usize, offset: isize) -> Option<&[f32]> {
        let frame = self.written.checked_sub(lag + 1)?;
        Some(&self.memory[(self.origin + frame % self.depth * self.stride).wrapping_add_signed(offset)..])
    }
}
