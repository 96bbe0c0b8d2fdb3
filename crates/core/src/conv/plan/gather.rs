//! The product behind every direct pass.
//!
//! Time is the contiguous axis, and a *row* is one line of it. Ordinary and harmonic convolution, and their input
//! gradients, differ only in which source rows feed a target row.

use std::sync::Arc;

use crate::conv::{Axis, ConvSpec, PaddingMode};
use crate::harmonic::{RowTable, Term};

/// Which source rows each target row reads through each *slot*, the kernel's position along the axes before time.
#[derive(Clone, Debug)]
pub enum RowMap {
    /// Computed from two axes.
    Regular {
        /// The axes before time.
        axes: [Axis; 2],
        /// The values that fill the padding of those axes.
        mode: PaddingMode,
        /// Whether the source is the output's gradient, and the target the input's.
        transposed: bool,
    },
    /// Looked up.
    Table(Arc<RowTable>),
}

impl RowMap {
    /// Rows in a source channel and in a target channel.
    pub fn rows(&self) -> [usize; 2] {
        match self {
            Self::Regular { axes: [a, b], transposed: false, .. } => [a.input * b.input, a.output * b.output],
            Self::Regular { axes: [a, b], transposed: true, .. } => [a.output * b.output, a.input * b.input],
            Self::Table(table) => [table.rows(); 2],
        }
    }

    /// The number of slots.
    pub fn slots(&self) -> usize {
        match self {
            Self::Regular { axes: [a, b], .. } => a.kernel * b.kernel,
            Self::Table(table) => table.slots(),
        }
    }

    /// About what share of the slots read anything.
    pub fn density(&self) -> f64 {
        match self {
            Self::Regular { axes: [a, b], transposed: true, .. } => 1.0 / (a.stride as f64 * b.stride as f64),
            Self::Regular { .. } => 1.0,
            Self::Table(table) => table.density(),
        }
    }

    /// The blend that target `row` reads through `slot`. `spare` holds a computed term.
    #[inline(always)]
    pub fn terms<'a>(&'a self, row: usize, slot: usize, spare: &'a mut Option<Term>) -> &'a [Term] {
        let (&[outer, inner], mode, transposed) = match self {
            Self::Table(table) => return table.terms(row, slot),
            Self::Regular { axes, mode, transposed } => (axes, *mode, *transposed),
        };
        let source = |axis: Axis, at: usize, tap: usize| {
            let shift = (tap * axis.dilation) as isize - axis.before as isize;
            if !transposed {
                return mode.resolve((at * axis.stride) as isize + shift, axis.input);
            }
            let position = usize::try_from(at as isize - shift).ok()?;
            let index = if axis.stride == 1 {
                position
            } else {
                (position % axis.stride == 0).then_some(position / axis.stride)?
            };
            (index < axis.output).then_some(index)
        };
        let (sources, targets) = if transposed { (inner.output, inner.input) } else { (inner.input, inner.output) };
        // Most rows and slots lie in one plane, which spares the divisions.
        let split = |index: usize, len: usize| if index < len { (0, index) } else { (index / len, index % len) };
        let (at, tap) = (split(row, targets), split(slot, inner.kernel));
        let found = source(outer, at.0, tap.0).zip(source(inner, at.1, tap.1));
        *spare = found.map(|(outer, inner)| Term { row: (outer * sources + inner) as u32, weight: 1.0, anchor: 0 });
        spare.as_slice()
    }
}

/// How a target row reads a source row: result `t` and tap `j` read `start + t * stride + j * dilation`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TimeMap {
    /// The length of a source row.
    pub source_len: usize,
    /// The values that lie beyond the ends of a source row.
    pub mode: PaddingMode,
    /// Where the first tap of the first result reads.
    pub start: isize,
    /// The step between results.
    pub stride: usize,
    /// The step between taps.
    pub dilation: usize,
    /// Results in a row.
    pub count: usize,
    /// The number of taps, which may be 0.
    pub taps: usize,
    /// The kernel's own index of tap 0.
    pub first_tap: usize,
    /// The step in the kernel's own index from one tap to the next.
    pub tap_step: isize,
    /// The kernel's length.
    pub kernel: usize,
    /// The length of a target row.
    pub target_len: usize,
    /// The place of result 0 in a target row.
    pub target_start: usize,
    /// The step between results in a target row.
    pub target_step: usize,
}

/// `target[item, o, row, t] = sum over c, slot and j of weight[o, c, slot, j] * source[item, c, rows, time]`, within
/// each group of channels.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Gather {
    /// Items in the batch.
    pub batch: usize,
    /// Groups of channels.
    pub groups: usize,
    /// Source channels in a group.
    pub sources: usize,
    /// Target channels in a group.
    pub targets: usize,
    /// The steps in the weight from one source channel, and from one target channel, to the next.
    pub weight_strides: [usize; 2],
    /// The axes before time.
    pub rows: RowMap,
    /// Time.
    pub time: TimeMap,
}

impl Gather {
    /// The forward pass.
    pub fn forward(spec: &ConvSpec) -> Self {
        let [.., axis] = spec.merged_axes();
        let rows = row_map(spec, false);
        let kernel = rows.slots() * axis.kernel;
        let time = TimeMap {
            source_len: axis.input,
            mode: spec.padding_mode,
            start: -(axis.before as isize),
            stride: axis.stride,
            dilation: axis.dilation,
            count: axis.output,
            taps: axis.kernel,
            first_tap: 0,
            tap_step: 1,
            kernel: axis.kernel,
            target_len: axis.output,
            target_start: 0,
            target_step: 1,
        };
        let weight_strides = [kernel, spec.in_channels * kernel];
        Self {
            batch: spec.batch,
            groups: spec.groups,
            sources: spec.in_channels,
            targets: spec.out_channels,
            weight_strides,
            rows,
            time,
        }
    }

    /// The input gradient under zero padding. Each phase of the stride is reached by its own taps and is a product of
    /// its own, so that no zeros are multiplied.
    pub fn input_gradient(spec: &ConvSpec) -> Vec<Self> {
        let [.., axis] = spec.merged_axes();
        let rows = row_map(spec, true);
        let kernel = rows.slots() * axis.kernel;
        let (tap_period, dilation) = periods(axis.stride, axis.dilation);
        let mut last_taps = vec![None; axis.stride.min(axis.input)];
        let offset = |tap: usize| (tap * axis.dilation) as isize - axis.before as isize;
        for tap in 0..axis.kernel {
            if let Some(last) = last_taps.get_mut(offset(tap).rem_euclid(axis.stride as isize) as usize) {
                *last = Some(tap);
            }
        }
        let phase = |(phase, last): (usize, Option<usize>)| Self {
            batch: spec.batch,
            groups: spec.groups,
            sources: spec.out_channels,
            targets: spec.in_channels,
            weight_strides: [spec.in_channels * kernel, kernel],
            rows: rows.clone(),
            time: TimeMap {
                source_len: axis.output,
                mode: PaddingMode::Zeros,
                start: last.map_or(0, |last| (phase as isize - offset(last)) / axis.stride as isize),
                stride: 1,
                dilation,
                count: (axis.input - phase).div_ceil(axis.stride),
                taps: last.map_or(0, |last| last / tap_period + 1),
                first_tap: last.unwrap_or(0),
                tap_step: -(tap_period as isize),
                kernel: axis.kernel,
                target_len: axis.input,
                target_start: phase,
                target_step: axis.stride,
            },
        };
        last_taps.into_iter().enumerate().map(phase).collect()
    }

    /// Values in the weight.
    pub fn weight_len(&self) -> usize {
        self.groups * self.sources * self.targets * self.rows.slots() * self.time.kernel
    }

    /// Where a weight lies.
    #[inline(always)]
    pub fn weight_index(&self, group: usize, target: usize, source: usize, slot: usize, tap: usize) -> usize {
        let (time, [source_stride, target_stride]) = (&self.time, self.weight_strides);
        let first = group * self.sources * self.targets * self.rows.slots() * time.kernel;
        first
            + target * target_stride
            + source * source_stride
            + slot * time.kernel
            + time.first_tap.wrapping_add_signed(tap as isize * time.tap_step)
    }

    /// The multiplies of a plain implementation that skips empty slots.
    pub fn multiplies(&self) -> f64 {
        let counts = [
            self.batch,
            self.groups,
            self.sources,
            self.targets,
            self.rows.rows()[1],
            self.rows.slots(),
            self.time.count,
            self.time.taps,
        ];
        counts.iter().map(|&count| count as f64).product::<f64>() * self.rows.density()
    }
}

impl TimeMap {
    /// Taps this far apart read the same phase of the stride, and they do so this many results apart.
    pub fn periods(&self) -> (usize, usize) {
        periods(self.stride, self.dilation)
    }
}

fn periods(stride: usize, dilation: usize) -> (usize, usize) {
    let (mut divisor, mut rest) = (stride, dilation);
    while rest != 0 {
        (divisor, rest) = (rest, divisor % rest);
    }
    (stride / divisor, dilation / divisor)
}

fn row_map(spec: &ConvSpec, transposed: bool) -> RowMap {
    let [outer, inner, _] = spec.merged_axes();
    match spec.harmonics().map(|harmonics| RowTable::new(harmonics, inner.input, inner.kernel)) {
        Some(table) => RowMap::Table(Arc::new(if transposed { table.transposed() } else { table })),
        None => RowMap::Regular { axes: [outer, inner], mode: spec.padding_mode, transposed },
    }
}
