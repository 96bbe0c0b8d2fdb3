//! A convolution that owns its parameters.

#[cfg(feature = "safetensors")]
mod load;

use descant_core::Error;
use descant_core::conv::{ConvOptions, Parameters};
use descant_core::harmonic::{Harmonics, LowerSpec};
use descant_core::tensor::{MAX_ELEMENTS, Tensor, element_count};

use crate::compute::plan::ConvPlan;
use crate::operand::Operand;
use crate::{AsTensor, Compute, Gradients, Result};

/// An ordinary, harmonic or anchor-mixed convolution with its parameters. It keeps its plan while the input's shape
/// repeats. Parameters and results stay in the caller's memory, so on a GPU each call sends its operands.
///
/// ```
/// use descant::{ConvLayer, Tensor, conv::ConvOptions};
///
/// let mut layer = ConvLayer::new(2, 4, &[3], &ConvOptions::new().padding(1), 0)?;
/// let input = Tensor::uniform(&[8, 2, 100], 1.0, 1)?;
/// let output = layer.forward(&input)?;
/// // The output is itself the gradient of half its squared norm.
/// let gradients = layer.backward(&input, &output)?;
/// layer.step(&gradients.parameters, 1e-3)?;
/// let norm = |tensor: Tensor| tensor.values().iter().map(|value| value * value).sum::<f32>();
/// assert!(norm(layer.forward(&input)?) < norm(output));
/// # Ok::<(), descant::Error>(())
/// ```
pub struct ConvLayer {
    parameters: Parameters<Tensor>,
    harmonics: Option<Harmonics>,
    options: ConvOptions,
    compute: Compute,
    plan: Option<ConvPlan>,
}

impl ConvLayer {
    /// An ordinary layer on the CPU, over the 1 to 3 axes of `kernel`. As in PyTorch, the weight and bias start uniform
    /// within `1 / sqrt(fan in)`. The same `seed` gives the same values, though not PyTorch's.
    pub fn new(
        in_channels: usize,
        out_channels: usize,
        kernel: &[usize],
        options: &ConvOptions,
        seed: u64,
    ) -> Result<Self> {
        Error::check_range("the number of kernel axes", kernel.len(), 1..=3)?;
        let kernel_sizes = kernel.iter().map(|&size| ("kernel", size));
        for (name, size) in
            [("in_channels", in_channels), ("out_channels", out_channels)].into_iter().chain(kernel_sizes)
        {
            Error::check_range(name, size, 1..=MAX_ELEMENTS)?;
        }
        let groups = options.groups;
        if !(in_channels.is_multiple_of(groups) && out_channels.is_multiple_of(groups)) {
            let allowed = format_args!("a divisor of the {in_channels} input and {out_channels} output channels");
            return Err(Error::parameter("groups", allowed, groups).into());
        }
        let shape = [&[out_channels, in_channels / groups], kernel].concat();
        let bound = ((element_count("weight", &shape)? / out_channels) as f32).sqrt().recip();
        let parameters =
            Parameters::new(Tensor::uniform(&shape, bound, seed)?, Some(Tensor::uniform(&shape[..1], bound, !seed)?));
        Ok(Self { parameters, harmonics: None, options: options.clone(), compute: Compute::CPU, plan: None })
    }

    /// A harmonic layer whose `kernel` is `[harmonics, taps]`. A mix of anchors starts as their mean.
    pub fn harmonic(
        in_channels: usize,
        out_channels: usize,
        kernel: [usize; 2],
        harmonics: Harmonics,
        options: &ConvOptions,
        seed: u64,
    ) -> Result<Self> {
        // Refuses a bad anchor or scale now, before any input is seen.
        LowerSpec::new(&[1, 1, 1], kernel[0], harmonics)?;
        let mut layer = Self::new(in_channels, out_channels, &kernel, options, seed)?;
        layer.harmonics = Some(harmonics);
        layer.parameters.mix =
            harmonics.mix_len().map(|len| Tensor::new(&[len], vec![1.0 / len as f32; len])).transpose()?;
        Ok(layer)
    }

    /// The same layer with no bias.
    #[must_use]
    pub fn without_bias(mut self) -> Self {
        self.parameters.bias = None;
        self
    }

    /// The same layer on another device.
    #[must_use]
    pub fn on(self, compute: &Compute) -> Self {
        Self { compute: compute.clone(), plan: None, ..self }
    }

    /// The layer's weight, bias and mix.
    pub fn parameters(&self) -> &Parameters<Tensor> {
        &self.parameters
    }

    /// Their values, for an optimiser or an initialisation of the caller's own.
    pub fn parameters_mut(&mut self) -> Parameters<&mut [f32]> {
        self.parameters.as_mut().map(Tensor::values_mut)
    }

    /// The output for `input`.
    pub fn forward(&mut self, input: impl AsTensor) -> Result<Tensor> {
        self.with_plan(&input, |plan, input, parameters| plan.forward(input, parameters))
    }

    /// The gradients at `input`, given that of its output. The layer keeps nothing from the forward pass.
    pub fn backward(&mut self, input: impl AsTensor, grad_output: impl AsTensor) -> Result<Gradients> {
        self.with_plan(&input, |plan, input, parameters| plan.backward(input, parameters, &grad_output))
    }

    /// Subtracts `rate` times `gradients` from the parameters. After an error, nothing has changed.
    pub fn step(&mut self, gradients: &Parameters<Tensor>, rate: f32) -> Result<()> {
        if !rate.is_finite() {
            return Err(Error::parameter("rate", "finite", rate).into());
        }
        let [ours, theirs] = [&self.parameters, gradients].map(|all| all.as_ref().map(Tensor::shape));
        if ours != theirs {
            return Err(
                Error::parameter("gradients", format_args!("shaped as {ours:?}"), format_args!("{theirs:?}")).into()
            );
        }
        for (values, gradient) in self.parameters_mut().into_iter().zip(gradients.as_ref()) {
            values.iter_mut().zip(gradient.values()).for_each(|(value, slope)| *value -= rate * slope);
        }
        Ok(())
    }

    fn with_plan<T>(
        &mut self,
        input: &dyn AsTensor,
        pass: impl FnOnce(&mut ConvPlan, &Operand, Parameters<&Operand>) -> Result<T>,
    ) -> Result<T> {
        let (input, parameters) = (Operand::new(input)?, self.parameters.as_ref().try_map(|each| Operand::new(each))?);
        let kept = self.plan.take().filter(|plan| plan.spec().input_shape() == input.shape);
        let plan = match kept {
            Some(plan) => plan,
            None => {
                ConvPlan::new(&self.compute, [&input.shape, &parameters.weight.shape], self.harmonics, &self.options)?
            }
        };
        pass(self.plan.insert(plan), &input, parameters.as_ref())
    }
}
