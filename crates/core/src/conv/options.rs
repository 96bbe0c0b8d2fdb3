//! What a caller can say about a convolution.

/// One value for all spatial axes, or one for each.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PerAxis<T = usize>(pub Vec<T>);

impl From<usize> for PerAxis {
    fn from(value: usize) -> Self {
        Self(vec![value])
    }
}

impl<const N: usize> From<[usize; N]> for PerAxis {
    fn from(values: [usize; N]) -> Self {
        Self(values.to_vec())
    }
}

impl From<Vec<usize>> for PerAxis {
    fn from(values: Vec<usize>) -> Self {
        Self(values)
    }
}

/// How far the input is extended. A number, or one for each axis, pads both ends alike.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Padding {
    /// Not at all.
    #[default]
    Valid,
    /// So that the output is as long as the input, with any odd sample at the end. Every stride must be 1.
    Same,
    /// By as much, all at the start, so that no output depends on a later input.
    Causal,
    /// By so much before and after.
    Ends(PerAxis<(usize, usize)>),
}

impl<T: Into<PerAxis>> From<T> for Padding {
    fn from(both_ends: T) -> Self {
        Self::Ends(PerAxis(both_ends.into().0.into_iter().map(|pad| (pad, pad)).collect()))
    }
}

impl Padding {
    /// `(before, after)` for each axis, or once for all.
    pub fn ends(ends: impl Into<Vec<(usize, usize)>>) -> Self {
        Self::Ends(PerAxis(ends.into()))
    }
}

/// What the padding holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PaddingMode {
    /// Zeros.
    #[default]
    Zeros,
    /// The input mirrored about its end sample. Padding must be shorter than the input.
    Reflect,
    /// The end sample.
    Replicate,
    /// The other end of the input. Padding must be no longer than the input.
    Circular,
}

impl PaddingMode {
    /// The sample of an axis of `len` that `position` reads, if any.
    #[inline(always)]
    pub fn resolve(self, position: isize, len: usize) -> Option<usize> {
        let last = len as isize - 1;
        match self {
            _ if (0..=last).contains(&position) => Some(position as usize),
            Self::Zeros => None,
            Self::Reflect => Some((last - (last - position.abs()).abs()).max(0) as usize),
            Self::Replicate => Some(position.clamp(0, last) as usize),
            Self::Circular => Some(position.rem_euclid(last + 1) as usize),
        }
    }
}

/// How a convolution is computed. All give the same result within [`TOLERANCE`](crate::tensor::TOLERANCE).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Algorithm {
    /// Whichever a cost model expects to be fastest within the scratch budget.
    #[default]
    Auto,
    /// Register-tiled sums of products. Harmonics are gathered as tiles are loaded.
    Direct,
    /// `Direct` with 1.3 to 2.8 times fewer multiplies, for 2 to 7 taps along the last axis at stride and dilation 1.
    Winograd,
    /// Products of spectra, by overlap-save. A harmonic convolution is lowered first.
    Fft,
    /// For harmonic convolution: store the lowered tensor, then convolve it, as the Harmonic Lowering paper does.
    Lowered,
}

impl Algorithm {
    /// Every algorithm.
    pub const ALL: [Self; 5] = [Self::Auto, Self::Direct, Self::Winograd, Self::Fft, Self::Lowered];
}

/// A function applied to each output after the bias, at no extra trip through memory. It is for inference: a
/// convolution that has one has no gradients.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Activation {
    /// None.
    #[default]
    Identity,
    /// Negative values become 0.
    Relu,
    /// Negative values are multiplied by this.
    LeakyRelu(f32),
}

impl Activation {
    /// The factor of negative values.
    pub fn negative_slope(self) -> f32 {
        match self {
            Self::Identity => 1.0,
            Self::Relu => 0.0,
            Self::LeakyRelu(slope) => slope,
        }
    }
}

/// Everything about a convolution but its shapes. For a harmonic one, stride, padding and dilation apply to time.
///
/// ```
/// use descant_core::conv::{ConvOptions, Padding};
///
/// let options = ConvOptions::new().padding(Padding::Same).dilation([1, 2]).groups(4);
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ConvOptions {
    /// The step between outputs.
    pub stride: PerAxis,
    /// How far the input is extended.
    pub padding: Padding,
    /// The values that fill the padding.
    pub padding_mode: PaddingMode,
    /// The step between taps.
    pub dilation: PerAxis,
    /// The number of independent sets into which the channels are split.
    pub groups: usize,
    /// The function that is applied to each output.
    pub activation: Activation,
    /// The algorithm that computes the convolution.
    pub algorithm: Algorithm,
    /// The most working memory that a plan may hold, beyond its tables and its rearranged weights.
    pub scratch_bytes: usize,
}

impl Default for ConvOptions {
    fn default() -> Self {
        Self {
            stride: 1.into(),
            padding: Padding::Valid,
            padding_mode: PaddingMode::Zeros,
            dilation: 1.into(),
            groups: 1,
            activation: Activation::Identity,
            algorithm: Algorithm::Auto,
            scratch_bytes: 256 << 20,
        }
    }
}

macro_rules! setters {
    ($($field:ident: $kind:ty),*) => {$(
        #[doc = concat!("Sets [`", stringify!($field), "`](#structfield.", stringify!($field), ").")]
        #[must_use]
        pub fn $field(self, $field: $kind) -> Self {
            Self { $field: $field.into(), ..self }
        }
    )*};
}

impl ConvOptions {
    /// PyTorch's defaults, with a scratch budget of 256 MiB.
    pub fn new() -> Self {
        Self::default()
    }

    setters!(stride: impl Into<PerAxis>, padding: impl Into<Padding>, padding_mode: PaddingMode, dilation: impl Into<PerAxis>);
    setters!(groups: usize, activation: Activation, algorithm: Algorithm, scratch_bytes: usize);
}

/// The learnt operands of a convolution, or their gradients, as slices, tensors or buffers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Parameters<T> {
    /// `[out channels, in channels / groups, kernel...]`.
    pub weight: T,
    /// `[out channels]`.
    pub bias: Option<T>,
    /// One value for each anchor, exactly when anchors are mixed.
    pub mix: Option<T>,
}

impl<T> Parameters<T> {
    /// A weight and an optional bias, with no mix of anchors.
    pub fn new(weight: T, bias: Option<T>) -> Self {
        Self { weight, bias, mix: None }
    }

    /// Converts each operand.
    pub fn map<U>(self, mut convert: impl FnMut(T) -> U) -> Parameters<U> {
        Parameters { weight: convert(self.weight), bias: self.bias.map(&mut convert), mix: self.mix.map(convert) }
    }

    /// Converts each operand, up to the first failure.
    pub fn try_map<U, E>(self, mut convert: impl FnMut(T) -> Result<U, E>) -> Result<Parameters<U>, E> {
        Ok(Parameters {
            weight: convert(self.weight)?,
            bias: self.bias.map(&mut convert).transpose()?,
            mix: self.mix.map(convert).transpose()?,
        })
    }

    /// Borrows each operand.
    pub fn as_ref(&self) -> Parameters<&T> {
        Parameters { weight: &self.weight, bias: self.bias.as_ref(), mix: self.mix.as_ref() }
    }

    /// Borrows each operand, to change it.
    pub fn as_mut(&mut self) -> Parameters<&mut T> {
        Parameters { weight: &mut self.weight, bias: self.bias.as_mut(), mix: self.mix.as_mut() }
    }
}

impl<T> IntoIterator for Parameters<T> {
    type Item = T;
    type IntoIter = std::iter::Flatten<std::array::IntoIter<Option<T>, 3>>;

    /// The weight, then the bias and the mix where present.
    fn into_iter(self) -> Self::IntoIter {
        [Some(self.weight), self.bias, self.mix].into_iter().flatten()
    }
}
