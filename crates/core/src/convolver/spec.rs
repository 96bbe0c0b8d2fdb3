//! The checked filters and channels of a convolver.

use crate::{Error, Result};

/// The longest filter: almost six minutes at 48 kHz.
pub const MAX_TAPS: usize = 1 << 24;

/// What a convolver applies to which channel.
#[derive(Clone, Debug, PartialEq)]
pub struct ConvolverSpec {
    filters: Vec<Vec<f32>>,
    channels: usize,
}

impl ConvolverSpec {
    /// One or two `channels`, with one filter for all or one each. Filters have the same length, 1 to [`MAX_TAPS`], and
    /// finite taps.
    pub fn new(filters: &[&[f32]], channels: usize) -> Result<Self> {
        Error::check_range("channels", channels, 1..=2)?;
        Error::check_range("the number of filters", filters.len(), 1..=channels)?;
        let taps = filters[0].len();
        Error::check_range("the length of a filter", taps, 1..=MAX_TAPS)?;
        for filter in filters {
            if filter.len() != taps {
                let allowed = format_args!("that of the first, {taps}");
                return Err(Error::parameter("the length of a filter", allowed, filter.len()));
            }
            if let Some(at) = filter.iter().position(|tap| !tap.is_finite()) {
                return Err(Error::parameter("a filter", "finite", format_args!("{} at tap {at}", filter[at])));
            }
        }
        Ok(Self { filters: filters.iter().map(|filter| filter.to_vec()).collect(), channels })
    }

    /// 1 or 2.
    pub fn channels(&self) -> usize {
        self.channels
    }

    /// One filter for all channels, or one each.
    pub fn filters(&self) -> &[Vec<f32>] {
        &self.filters
    }

    /// The index of the filter that `channel` uses.
    #[doc(hidden)]
    pub fn filter_of(&self, channel: usize) -> usize {
        channel % self.filters.len()
    }

    /// The length of each filter.
    pub fn taps(&self) -> usize {
        self.filters[0].len()
    }

    /// How many samples the output goes on after the input has ended.
    pub fn tail_len(&self) -> usize {
        self.taps() - 1
    }

    /// The length of a block, which must have one input and one output of that length for each channel.
    #[doc(hidden)]
    pub fn check_block(&self, inputs: &[&[f32]], outputs: &[&mut [f32]]) -> Result<usize> {
        for (name, count) in [("inputs", inputs.len()), ("outputs", outputs.len())] {
            if count != self.channels {
                return Err(Error::parameter(name, format_args!("{} slices, one a channel", self.channels), count));
            }
        }
        let len = inputs[0].len();
        let mut lengths = inputs.iter().map(|input| input.len()).chain(outputs.iter().map(|output| output.len()));
        match lengths.find(|&other| other != len) {
            Some(other) => Err(Error::parameter("the length of a block", format_args!("{len} in every slice"), other)),
            None => Ok(len),
        }
    }
}
