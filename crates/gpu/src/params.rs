//! A kernel's parameters, by the names in its WGSL.

use std::borrow::Cow;
use std::collections::HashMap;

use descant_core::conv::PaddingMode;

/// A value that a kernel reads as 32 bits. Sizes fit, since tensors are limited to 2^31 values.
pub(crate) trait Word {
    fn word(self) -> u32;
}

macro_rules! cast_words {
    ($($kind:ty),*) => {$(
        impl Word for $kind {
            fn word(self) -> u32 {
                self as u32
            }
        }
    )*};
}

cast_words!(usize, isize, bool);

impl Word for f32 {
    fn word(self) -> u32 {
        self.to_bits()
    }
}

impl Word for PaddingMode {
    /// As `shared/padding.wgsl` numbers them.
    fn word(self) -> u32 {
        match self {
            Self::Zeros => 0,
            Self::Reflect => 1,
            Self::Replicate => 2,
            Self::Circular => 3,
        }
    }
}

/// Named values. A later one replaces an earlier one, and a field that is not named is 0.
#[derive(Clone, Default)]
pub(crate) struct Params(Vec<(Cow<'static, str>, u32)>);

impl Params {
    pub(crate) fn set(&mut self, name: impl Into<Cow<'static, str>>, value: impl Word) {
        self.0.push((name.into(), value.word()));
    }

    /// Adds `other`, with `prefix` and `suffix` around each name.
    pub(crate) fn nest(&mut self, prefix: &str, other: Self, suffix: impl std::fmt::Display) {
        self.0.extend(other.0.into_iter().map(|(name, word)| (format!("{prefix}{name}{suffix}").into(), word)));
    }

    pub(crate) fn with(mut self, other: Self) -> Self {
        self.0.extend(other.0);
        self
    }

    /// The words of a struct whose `fields` have these places.
    pub(crate) fn words(&self, fields: &HashMap<String, usize>) -> Vec<u32> {
        let mut words = vec![0; fields.len()];
        self.0.iter().for_each(|(name, word)| words[fields[&**name]] = *word);
        words
    }
}

/// `params!(rows, columns = 2 * half)`
macro_rules! params {
    (@value $name:ident) => { $name };
    (@value $name:ident $value:expr) => { $value };
    ($($name:ident $(= $value:expr)?),* $(,)?) => {{
        let mut params = $crate::params::Params::default();
        $(params.set(stringify!($name), $crate::params::params!(@value $name $($value)?));)*
        params
    }};
}

pub(crate) use params;
