//! Checked descriptions of harmonic gathering.

use std::ops::RangeInclusive;

use crate::tensor::{check_len, element_count};
use crate::{Error, Result};

/// How a spectrogram's bins are spaced.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scale {
    /// Evenly, from 0 Hz. Harmonic `k` of bin `f` is at `k * f / anchor`.
    Linear,
    /// Evenly in pitch. Harmonic `k` of bin `f` is at `f + bins_per_octave * log2(k / anchor)`.
    Log {
        /// Positive, and not necessarily whole.
        bins_per_octave: f64,
    },
}

/// Which harmonic each output bin is taken to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Anchors {
    /// This one, counting from 1.
    One(usize),
    /// Each from 1 to this, weighted by a learnt mix.
    Mixed(usize),
}

/// Where the harmonics of each bin are read. Positions between bins are interpolated, with zeros beyond the axis.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Harmonics {
    /// The frequency axis.
    pub scale: Scale,
    /// The anchor or anchors.
    pub anchors: Anchors,
}

impl Harmonics {
    const MAX_ANCHOR: usize = 1024;
    /// The most bins times harmonics times anchors, which is the size of the tables.
    const MAX_TABLE: usize = 1 << 22;

    /// On a linear frequency axis.
    pub fn linear(anchor: usize) -> Self {
        Self { scale: Scale::Linear, anchors: Anchors::One(anchor) }
    }

    /// On a logarithmic frequency axis.
    pub fn log(anchor: usize, bins_per_octave: f64) -> Self {
        Self { scale: Scale::Log { bins_per_octave }, anchors: Anchors::One(anchor) }
    }

    /// A mix of the anchors from 1 to `anchors`.
    pub fn mixed(scale: Scale, anchors: usize) -> Self {
        Self { scale, anchors: Anchors::Mixed(anchors) }
    }

    /// The length of the mix, if there is one.
    pub fn mix_len(&self) -> Option<usize> {
        match self.anchors {
            Anchors::One(_) => None,
            Anchors::Mixed(count) => Some(count),
        }
    }

    pub(crate) fn each_anchor(&self) -> RangeInclusive<usize> {
        match self.anchors {
            Anchors::One(anchor) => anchor..=anchor,
            Anchors::Mixed(count) => 1..=count,
        }
    }

    pub(crate) fn check(&self, bins: usize, count: usize) -> Result<()> {
        let name = if self.mix_len().is_some() { "the number of anchors" } else { "anchor" };
        Error::check_range(name, *self.each_anchor().end(), 1..=Self::MAX_ANCHOR)?;
        if let Scale::Log { bins_per_octave } = self.scale
            && !(bins_per_octave.is_finite() && bins_per_octave > 0.0)
        {
            return Err(Error::parameter("bins_per_octave", "finite and above 0", bins_per_octave));
        }
        Error::check_range("harmonics", count, 1..=Self::MAX_TABLE)?;
        let entries = bins.saturating_mul(count).saturating_mul(self.mix_len().unwrap_or(1));
        Error::check_range("bins times harmonics times anchors", entries, 1..=Self::MAX_TABLE)
    }

    /// Refuses a mix that is missing, unwanted or of the wrong length.
    pub(crate) fn check_mix(harmonics: Option<&Self>, name: &'static str, len: Option<usize>) -> Result<()> {
        match (harmonics.and_then(Self::mix_len), len) {
            (None, None) => Ok(()),
            (Some(wanted), Some(len)) => check_len(name, len, &[wanted]),
            (Some(wanted), None) => {
                Err(Error::parameter(name, format_args!("{wanted} values, one for each anchor"), "absent"))
            }
            (None, Some(_)) => Err(Error::parameter(name, "absent unless anchors are mixed", "given")),
        }
    }
}

/// A checked `lower` or `shift`: from `[B, C, F, T]` to `[B, C * harmonics, F, T]`, with the harmonics of a channel
/// side by side. The batch axis may be left out.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct LowerSpec {
    /// The input's shape.
    pub input_shape: Vec<usize>,
    /// The output's shape.
    pub output_shape: Vec<usize>,
    /// Batch times channels.
    pub planes: usize,
    /// Frequency bins.
    pub bins: usize,
    /// Time steps.
    pub steps: usize,
    /// Harmonics gathered for each bin.
    pub count: usize,
    /// The places of the harmonics on the frequency axis.
    pub harmonics: Harmonics,
}

impl LowerSpec {
    /// Gathers `count` harmonics of each bin.
    pub fn new(input_shape: &[usize], count: usize, harmonics: Harmonics) -> Result<Self> {
        let (&[_, _, bins, steps] | &[_, bins, steps]) = input_shape else {
            return Err(Error::parameter(
                "input",
                "of shape [batch, channels, bins, time], batch optional",
                format_args!("{input_shape:?}"),
            ));
        };
        if input_shape.contains(&0) {
            return Err(Error::parameter("input", "at least 1 along every axis", format_args!("{input_shape:?}")));
        }
        harmonics.check(bins, count)?;
        let planes = element_count("input", input_shape)? / (bins * steps);
        element_count("output", &[planes, count, bins, steps])?;
        let mut output_shape = input_shape.to_vec();
        output_shape[input_shape.len() - 3] *= count;
        Ok(Self { input_shape: input_shape.to_vec(), output_shape, planes, bins, steps, count, harmonics })
    }

    /// Refuses operands of the wrong length.
    #[doc(hidden)]
    pub fn check(&self, plain: usize, lowered: usize, mix: Option<usize>) -> Result<()> {
        check_len("the spectrogram", plain, &self.input_shape)?;
        check_len("the lowered tensor", lowered, &self.output_shape)?;
        Harmonics::check_mix(Some(&self.harmonics), "mix", mix)
    }
}
