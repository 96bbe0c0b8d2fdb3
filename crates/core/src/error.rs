//! What can be wrong with a caller's input.

use std::fmt::Display;
use std::ops::RangeInclusive;

/// The result of a call that checks its input.
pub type Result<T> = std::result::Result<T, Error>;

/// A refused input.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting or shape is outside what the operation allows.
    #[error("{name} must be {allowed}, but is {given}")]
    Parameter {
        /// The setting or operand at fault.
        name: &'static str,
        /// The values that the parameter may have.
        allowed: String,
        /// The value that was given.
        given: String,
    },
    /// An allocation failed.
    #[error("{bytes} bytes of memory could not be allocated")]
    OutOfMemory {
        /// The size of the allocation.
        bytes: u64,
    },
    /// A model file is damaged, or holds another network or format version.
    #[error("the model file {0}")]
    Model(String),
    /// Audio holds NaN or infinity.
    #[error("the sample at {seconds:.4} s is not a finite number")]
    NonFiniteSample {
        /// The time of the first such sample.
        seconds: f64,
    },
}

impl Error {
    /// An [`Error::Parameter`].
    #[doc(hidden)]
    pub fn parameter(name: &'static str, allowed: impl Display, given: impl Display) -> Self {
        Self::Parameter { name, allowed: allowed.to_string(), given: given.to_string() }
    }

    /// Refuses a `value` outside `range`. NaN is outside every range.
    #[doc(hidden)]
    pub fn check_range<T: PartialOrd + Display>(name: &'static str, value: T, range: RangeInclusive<T>) -> Result<()> {
        if range.contains(&value) {
            return Ok(());
        }
        Err(Self::parameter(name, format_args!("from {} to {}", range.start(), range.end()), value))
    }
}
