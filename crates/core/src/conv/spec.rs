//! A convolution whose shapes and options have been checked.

use super::{Activation, Algorithm, ConvOptions, Padding, PaddingMode, Parameters, PerAxis};
use crate::harmonic::{Anchors, Harmonics};
use crate::tensor::{check_len, element_count};
use crate::{Error, Result};

/// One spatial axis. Output `t` and tap `j` read the input at `t * stride + j * dilation - before`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Axis {
    /// The input's length.
    pub input: usize,
    /// The number of taps.
    pub kernel: usize,
    /// The step between outputs.
    pub stride: usize,
    /// The step between taps.
    pub dilation: usize,
    /// The padding at the start.
    pub before: usize,
    /// The padding at the end.
    pub after: usize,
    /// The output's length.
    pub output: usize,
}

impl Axis {
    /// The longest padded axis, so that sums of positions fit 32 signed bits.
    const MAX_LEN: usize = 1 << 29;

    pub(super) const fn pointwise(len: usize) -> Self {
        Self { input: len, kernel: 1, stride: 1, dilation: 1, before: 0, after: 0, output: len }
    }

    /// The distance from the first tap to the last, plus 1.
    pub fn span(&self) -> usize {
        self.dilation * (self.kernel - 1) + 1
    }

    fn new(input: usize, kernel: usize, index: usize, dims: usize, options: &ConvOptions) -> Result<Self> {
        let (stride, dilation) =
            (pick("stride", &options.stride, index, dims)?, pick("dilation", &options.dilation, index, dims)?);
        Error::check_range("stride", stride, 1..=Self::MAX_LEN)?;
        Error::check_range("dilation", dilation, 1..=Self::MAX_LEN)?;
        let reach = dilation.saturating_mul(kernel - 1);
        let (before, after) = match &options.padding {
            Padding::Valid => (0, 0),
            Padding::Same if stride > 1 => return Err(Error::parameter("stride", "1 with \"same\" padding", stride)),
            Padding::Same => (reach / 2, reach - reach / 2),
            Padding::Causal => (reach, 0),
            Padding::Ends(ends) => pick("padding", ends, index, dims)?,
        };
        let most = match options.padding_mode {
            PaddingMode::Reflect => input - 1,
            PaddingMode::Circular => input,
            _ => Self::MAX_LEN,
        };
        if before.max(after) > most {
            let allowed = format_args!("at most {most} in {:?} mode on an axis of {input}", options.padding_mode);
            return Err(Error::parameter("padding", allowed, before.max(after)));
        }
        let padded = input.saturating_add(before).saturating_add(after);
        Error::check_range("the length of a padded axis", padded, 1..=Self::MAX_LEN)?;
        if reach >= padded {
            let allowed = format_args!("no longer than the padded input ({padded}) when dilated");
            return Err(Error::parameter("the kernel", allowed, reach.saturating_add(1)));
        }
        let output = (padded - reach - 1) / stride + 1;
        // A step that is never taken is 1, so that plans need not treat it specially.
        let step = |step: usize, count: usize| if count > 1 { step } else { 1 };
        Ok(Self {
            input,
            kernel,
            stride: step(stride, output),
            dilation: step(dilation, kernel),
            before,
            after,
            output,
        })
    }
}

fn pick<T: Copy>(name: &'static str, values: &PerAxis<T>, index: usize, dims: usize) -> Result<T> {
    match values.0[..] {
        [value] => Ok(value),
        _ if values.0.len() == dims => Ok(values.0[index]),
        _ => Err(Error::parameter(
            name,
            if dims == 1 { "one value, for time".into() } else { format!("one value, or one for each of {dims} axes") },
            format_args!("{} values", values.0.len()),
        )),
    }
}

/// A checked convolution.
#[derive(Clone, Debug, PartialEq)]
pub struct ConvSpec {
    pub(super) batch: usize,
    pub(super) groups: usize,
    /// Within a group.
    pub(super) in_channels: usize,
    /// Within a group.
    pub(super) out_channels: usize,
    /// The last is time. Unused ones come first, with length 1. A harmonic convolution has frequency in the middle.
    pub(super) axes: [Axis; 3],
    pub(super) harmonics: Option<Harmonics>,
    pub(super) padding_mode: PaddingMode,
    pub(super) activation: Activation,
    pub(super) algorithm: Algorithm,
    pub(super) scratch_bytes: usize,
    input_shape: Vec<usize>,
    weight_shape: Vec<usize>,
    output_shape: Vec<usize>,
}

impl ConvSpec {
    /// An ordinary convolution of `[batch, in, spatial...]` with `[out, in / groups, kernel...]`, over as many axes as
    /// the kernel has. The batch axis may be left out. As in PyTorch, the kernel is not flipped.
    pub fn new(input_shape: &[usize], weight_shape: &[usize], options: &ConvOptions) -> Result<Self> {
        Self::build(input_shape, weight_shape, None, options)
    }

    /// A harmonic convolution of `[batch, in, bins, time]` with `[out, in / groups, harmonics, taps]`. The number of
    /// bins stays as it is.
    pub fn harmonic(
        input_shape: &[usize],
        weight_shape: &[usize],
        harmonics: Harmonics,
        options: &ConvOptions,
    ) -> Result<Self> {
        if weight_shape.len() != 4 {
            return Err(Error::parameter(
                "weight",
                "of shape [out, in / groups, harmonics, taps]",
                format_args!("{weight_shape:?}"),
            ));
        }
        if options.padding_mode != PaddingMode::Zeros {
            return Err(Error::parameter(
                "padding_mode",
                "Zeros in a harmonic convolution",
                format_args!("{:?}", options.padding_mode),
            ));
        }
        Self::build(input_shape, weight_shape, Some(harmonics), options)
    }

    fn build(
        input_shape: &[usize],
        weight_shape: &[usize],
        harmonics: Option<Harmonics>,
        options: &ConvOptions,
    ) -> Result<Self> {
        let refuse =
            |name, allowed: &str, shape: &[usize]| Err(Error::parameter(name, allowed, format_args!("{shape:?}")));
        let (&[out_channels, in_channels, ref kernel @ ..], 3..=5) = (weight_shape, weight_shape.len()) else {
            return refuse("weight", "of shape [out, in / groups, kernel...] with 1 to 3 kernel axes", weight_shape);
        };
        let dims = kernel.len();
        let (batch, channels, spatial) = match *input_shape {
            [batch, channels, ref spatial @ ..] if spatial.len() == dims => (batch, channels, spatial),
            [channels, ref spatial @ ..] if spatial.len() == dims => (1, channels, spatial),
            _ => {
                return refuse(
                    "input",
                    &format!("of shape [batch, channels] and {dims} more axes, batch optional"),
                    input_shape,
                );
            }
        };
        for (name, shape) in [("input", input_shape), ("weight", weight_shape)] {
            if element_count(name, shape)? == 0 {
                return refuse(name, "at least 1 along every axis", shape);
            }
        }
        let groups = options.groups;
        if groups == 0 || channels % groups != 0 || out_channels % groups != 0 {
            let allowed = format_args!("a divisor of the {channels} input and {out_channels} output channels");
            return Err(Error::parameter("groups", allowed, groups));
        }
        if in_channels != channels / groups {
            let allowed =
                format!("of shape [out, {}, ...] when in is {channels} and groups is {groups}", channels / groups);
            return refuse("weight", &allowed, weight_shape);
        }
        Error::check_range("the activation's slope", options.activation.negative_slope(), -1e6..=1e6)?;

        let mut axes = [Axis::pointwise(1); 3];
        if let Some(harmonics) = harmonics {
            harmonics.check(spatial[0], kernel[0])?;
            axes[1] = Axis { kernel: kernel[0], ..Axis::pointwise(spatial[0]) };
            axes[2] = Axis::new(spatial[1], kernel[1], 0, 1, options)?;
        } else {
            for index in 0..dims {
                axes[3 - dims + index] = Axis::new(spatial[index], kernel[index], index, dims, options)?;
            }
        }
        let mut output_shape = input_shape[..input_shape.len() - dims - 1].to_vec();
        output_shape.push(out_channels);
        output_shape.extend(axes[3 - dims..].iter().map(|axis| axis.output));
        element_count("output", &output_shape)?;
        Ok(Self {
            batch,
            groups,
            in_channels,
            out_channels: out_channels / groups,
            axes,
            harmonics,
            padding_mode: options.padding_mode,
            activation: options.activation,
            algorithm: options.algorithm,
            scratch_bytes: options.scratch_bytes,
            input_shape: input_shape.to_vec(),
            weight_shape: weight_shape.to_vec(),
            output_shape,
        })
    }

    /// The shape of the input and its gradient.
    pub fn input_shape(&self) -> &[usize] {
        &self.input_shape
    }

    /// The shape of the weight and its gradient.
    pub fn weight_shape(&self) -> &[usize] {
        &self.weight_shape
    }

    /// The shape of the output and its gradient.
    pub fn output_shape(&self) -> &[usize] {
        &self.output_shape
    }

    /// The output as batch, channels, and values in a channel.
    #[doc(hidden)]
    pub fn output_planes(&self) -> [usize; 3] {
        [self.batch, self.groups * self.out_channels, self.axes.iter().map(|axis| axis.output).product()]
    }

    /// Where harmonics are read, in a harmonic convolution.
    pub fn harmonics(&self) -> Option<&Harmonics> {
        self.harmonics.as_ref()
    }

    /// The function that is applied to each output.
    pub fn activation(&self) -> Activation {
        self.activation
    }

    /// The scratch budget.
    pub fn scratch_bytes(&self) -> usize {
        self.scratch_bytes
    }

    /// The same problem by another algorithm.
    #[must_use]
    pub fn with_algorithm(&self, algorithm: Algorithm) -> Self {
        Self { algorithm, ..self.clone() }
    }

    /// The convolution of each anchor alone, if anchors are mixed.
    #[doc(hidden)]
    pub fn unmixed(&self) -> impl Iterator<Item = Self> {
        let mixed = self.harmonics.and_then(|harmonics| Some((harmonics.scale, harmonics.mix_len()?)));
        let each = mixed.into_iter().flat_map(|(scale, count)| {
            (1..=count).map(move |anchor| Harmonics { scale, anchors: Anchors::One(anchor) })
        });
        each.map(|harmonics| Self { harmonics: Some(harmonics), ..self.clone() })
    }

    /// Refuses operands of the forward pass, given by their lengths, that do not fit.
    #[doc(hidden)]
    pub fn check_forward(&self, input: usize, parameters: Parameters<usize>, output: usize) -> Result<()> {
        check_len("input", input, &self.input_shape)?;
        check_len("output", output, &self.output_shape)?;
        self.check_parameters(["weight", "bias", "mix"], parameters)
    }

    /// Checks the lengths of the operands of the input's gradient.
    #[doc(hidden)]
    pub fn check_input_gradient(
        &self,
        grad_output: usize,
        parameters: Parameters<usize>,
        grad_input: usize,
    ) -> Result<()> {
        check_len("grad_input", grad_input, &self.input_shape)?;
        self.check_backward(grad_output, parameters)
    }

    /// Checks the lengths of the operands of the parameters' gradients.
    #[doc(hidden)]
    pub fn check_parameter_gradients(
        &self,
        input: usize,
        grad_output: usize,
        parameters: Parameters<usize>,
        gradients: Parameters<usize>,
    ) -> Result<()> {
        check_len("input", input, &self.input_shape)?;
        self.check_backward(grad_output, parameters)?;
        self.check_parameters(["grad_weight", "grad_bias", "grad_mix"], gradients)
    }

    fn check_backward(&self, grad_output: usize, parameters: Parameters<usize>) -> Result<()> {
        if self.activation != Activation::Identity {
            return Err(Error::parameter(
                "activation",
                "Identity when gradients are taken",
                format_args!("{:?}", self.activation),
            ));
        }
        check_len("grad_output", grad_output, &self.output_shape)?;
        self.check_parameters(["weight", "bias", "mix"], parameters)
    }

    /// The same for the parameters or their gradients alone, under these names.
    #[doc(hidden)]
    pub fn check_parameters(&self, [weight, bias, mix]: [&'static str; 3], lengths: Parameters<usize>) -> Result<()> {
        check_len(weight, lengths.weight, &self.weight_shape)?;
        lengths.bias.map_or(Ok(()), |len| check_len(bias, len, &self.weight_shape[..1]))?;
        Harmonics::check_mix(self.harmonics(), mix, lengths.mix)
    }

    /// The ordinary convolution that follows the lowering of this harmonic one.
    pub(super) fn after_lowering(&self) -> Self {
        let [unused, frequency, time] = self.axes;
        let axes = [unused, Axis::pointwise(frequency.input), time];
        Self { in_channels: self.in_channels * frequency.kernel, axes, harmonics: None, ..self.clone() }
            .with_batch(self.batch)
    }

    /// The same convolution of an input that is padded already.
    pub(super) fn after_padding(&self) -> Self {
        let axes =
            self.axes.map(|axis| Axis { input: axis.input + axis.before + axis.after, before: 0, after: 0, ..axis });
        Self { axes, padding_mode: PaddingMode::Zeros, ..self.clone() }.with_batch(self.batch)
    }

    /// The same convolution of another batch. Its shapes have all five axes.
    pub(super) fn with_batch(self, batch: usize) -> Self {
        let shape = |first: usize, second: usize, of: fn(&Axis) -> usize| {
            [first, second].into_iter().chain(self.axes.iter().map(of)).collect()
        };
        Self {
            batch,
            input_shape: shape(batch, self.groups * self.in_channels, |axis| axis.input),
            weight_shape: shape(self.groups * self.out_channels, self.in_channels, |axis| axis.kernel),
            output_shape: shape(batch, self.groups * self.out_channels, |axis| axis.output),
            ..self
        }
    }

    /// The axes with time as long as it can be made: those of length 1 are dropped, and pointwise ones merged.
    pub(super) fn merged_axes(&self) -> [Axis; 3] {
        let mut axes = self.axes;
        let is_pointwise = |axis: Axis| axis == Axis::pointwise(axis.input);
        for _ in 0..if self.harmonics.is_some() { 0 } else { 2 } {
            let [first, middle, last] = axes;
            if last == Axis::pointwise(1) {
                axes = [Axis::pointwise(1), first, middle];
            } else if is_pointwise(middle) && is_pointwise(last) && middle.input * last.input <= Axis::MAX_LEN {
                axes = [Axis::pointwise(1), first, Axis::pointwise(middle.input * last.input)];
            }
        }
        axes
    }
}
