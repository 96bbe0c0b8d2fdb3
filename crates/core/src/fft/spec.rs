//! The checked description of a transform.

use crate::tensor::{check_len, element_count};
use crate::{Error, Result};

/// The longest transformed axis.
pub const MAX_LENGTH: usize = 1 << 24;

/// Which transform. A complex tensor has an extra last axis of 2: real, imaginary.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FftKind {
    /// Complex to complex: `X[m] = sum of x[j] exp(-2 pi i j m / n)` on each axis, unscaled.
    Fft,
    /// The inverse of `Fft`: the opposite sign, and `1 / n` on each axis.
    Ifft,
    /// `Fft` of a real tensor, keeping bins 0 to `n / 2` of the last axis.
    Rfft,
    /// The inverse of `Rfft`. It inverts the other axes first, then ignores the imaginary parts of bin 0 and, for an
    /// even `len`, of bin `len / 2`.
    Irfft {
        /// The real length of the last axis, which has `len / 2 + 1` bins.
        len: usize,
    },
}

impl FftKind {
    /// Whether it turns a spectrum into a signal.
    pub fn is_inverse(self) -> bool {
        matches!(self, Self::Ifft | Self::Irfft { .. })
    }
}

/// A transform and its shapes, checked.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FftSpec {
    kind: FftKind,
    input_shape: Vec<usize>,
    output_shape: Vec<usize>,
    batch: usize,
    lengths: Vec<usize>,
}

impl FftSpec {
    /// Transforms the last `ndim` axes (1 to 3, not counting the complex axis), each of 1 to [`MAX_LENGTH`] points.
    /// Any axes before them are a batch. No axis may be empty.
    pub fn new(kind: FftKind, input_shape: &[usize], ndim: usize) -> Result<Self> {
        Error::check_range("ndim", ndim, 1..=3)?;
        let refuse = |allowed: String| Error::parameter("input", allowed, format_args!("of shape {input_shape:?}"));
        let axes = match (kind, input_shape) {
            (FftKind::Rfft, axes) | (_, [axes @ .., 2]) => axes,
            _ => return Err(refuse("complex, with a last axis of 2".into())),
        };
        if axes.len() < ndim || axes.contains(&0) {
            return Err(refuse(format!("a tensor with {ndim} axes to transform and no empty axis")));
        }
        element_count("input", input_shape)?;

        let (batch_axes, transformed) = axes.split_at(axes.len() - ndim);
        let (mut lengths, last) = (transformed.to_vec(), transformed[ndim - 1]);
        let output_end = match kind {
            FftKind::Fft | FftKind::Ifft => vec![last, 2],
            FftKind::Rfft => vec![last / 2 + 1, 2],
            FftKind::Irfft { len } => {
                Error::check_range("length", len, 1..=MAX_LENGTH)?;
                if last != len / 2 + 1 {
                    return Err(refuse(format!("a spectrum of {} bins, for a length of {len}", len / 2 + 1)));
                }
                lengths[ndim - 1] = len;
                vec![len]
            }
        };
        for &length in &lengths {
            Error::check_range("the length of a transformed axis", length, 1..=MAX_LENGTH)?;
        }
        let output_shape = [&axes[..axes.len() - 1], &output_end].concat();
        element_count("output", &output_shape)?;
        Ok(Self { kind, input_shape: input_shape.to_vec(), output_shape, batch: batch_axes.iter().product(), lengths })
    }

    /// The kind of transform.
    pub fn kind(&self) -> FftKind {
        self.kind
    }

    /// The input's shape, with the complex axis if it has one.
    pub fn input_shape(&self) -> &[usize] {
        &self.input_shape
    }

    /// The output's shape, with the complex axis if it has one.
    pub fn output_shape(&self) -> &[usize] {
        &self.output_shape
    }

    /// The number of separate transforms: the product of the leading axes.
    pub fn batch(&self) -> usize {
        self.batch
    }

    /// The lengths of the transformed axes in the signal, outermost first.
    pub fn lengths(&self) -> &[usize] {
        &self.lengths
    }

    /// The length of the last transformed axis in the signal.
    pub fn last_length(&self) -> usize {
        self.lengths[self.lengths.len() - 1]
    }

    /// The length of the last transformed axis in the spectrum.
    pub fn bins(&self) -> usize {
        match self.kind {
            FftKind::Fft | FftKind::Ifft => self.last_length(),
            FftKind::Rfft | FftKind::Irfft { .. } => self.last_length() / 2 + 1,
        }
    }

    /// The factor on the whole result: 1 forward, and 1 over the number of points for an inverse.
    pub fn scale(&self) -> f64 {
        if self.kind.is_inverse() { 1.0 / self.lengths.iter().product::<usize>() as f64 } else { 1.0 }
    }

    /// Each transformed axis but the last, innermost first: its length, and its stride in complex values.
    #[doc(hidden)]
    pub fn outer_axes(&self) -> impl Iterator<Item = (usize, usize)> {
        let outer = self.lengths.iter().rev().skip(1);
        outer.scan(self.bins(), |stride, &length| Some((length, std::mem::replace(stride, *stride * length))))
    }

    /// Refuses operands that hold the wrong number of values.
    pub(super) fn check_operands(&self, input_len: usize, output_len: usize) -> Result<()> {
        check_len("input", input_len, &self.input_shape)?;
        check_len("output", output_len, &self.output_shape)
    }
}
