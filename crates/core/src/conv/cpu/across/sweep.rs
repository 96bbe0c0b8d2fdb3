//! One axis of a pass, as a window that slides over the source.

use crate::conv::Axis;

/// Position `q` reads `span` places from `start + q * stride` on, and gives the target's places from `q * phases - lead`
/// on. Only the input gradient under a stride has several phases.
#[derive(Clone, Copy)]
pub(super) struct Sweep {
    axis: Axis,
    backward: bool,
    pub(super) source_len: usize,
    pub(super) target_len: usize,
    /// The number of positions.
    pub(super) count: usize,
    pub(super) stride: usize,
    pub(super) start: isize,
    pub(super) span: usize,
    pub(super) phases: usize,
    pub(super) lead: usize,
}

impl Sweep {
    pub(super) fn forward(axis: Axis) -> Self {
        Self {
            axis,
            backward: false,
            source_len: axis.input,
            target_len: axis.output,
            count: axis.output,
            stride: axis.stride,
            start: -(axis.before as isize),
            span: axis.span(),
            phases: 1,
            lead: 0,
        }
    }

    /// The input gradient. If `aligned`, phase 0 is that of the first tap, which gives the shortest span.
    pub(super) fn backward(axis: Axis, aligned: bool) -> Self {
        let lead = if aligned { axis.before % axis.stride } else { 0 };
        let back = |tap: usize| reach(axis, lead, tap).div_euclid(axis.stride as isize);
        Self {
            axis,
            backward: true,
            source_len: axis.output,
            target_len: axis.input,
            count: (axis.input + lead).div_ceil(axis.stride),
            stride: 1,
            start: -back(axis.kernel - 1),
            span: (back(axis.kernel - 1) - back(0)) as usize + 1,
            phases: axis.stride,
            lead,
        }
    }

    pub(super) fn taps(&self) -> usize {
        self.axis.kernel
    }

    /// The place in the window that a tap of the kernel reads, and the phase that it feeds.
    pub(super) fn tap(&self, tap: usize) -> (usize, usize) {
        if !self.backward {
            return (tap * self.axis.dilation, 0);
        }
        let (reach, phases) = (reach(self.axis, self.lead, tap), self.phases as isize);
        ((-reach.div_euclid(phases) - self.start) as usize, reach.rem_euclid(phases) as usize)
    }

    /// The places that this many positions read.
    pub(super) fn covers(&self, positions: usize) -> usize {
        (positions - 1) * self.stride + self.span
    }
}

/// How far a tap of an output lies from the first phase of the position with the same number.
fn reach(axis: Axis, lead: usize, tap: usize) -> isize {
    (tap * axis.dilation + lead) as isize - axis.before as isize
}
