//! Ordinary and harmonic convolution, forward and backward.

mod costs;
mod direct;
mod spectral;
mod step;

use descant_core::conv::plan::{Pass, Route};
use descant_core::conv::{Algorithm, ConvSpec, Parameters};

use self::costs::GpuCosts;
use self::step::{Call, Step};
use crate::rows::Finish;
use crate::{Context, GpuTensor, Result, Work};

/// Plans a [`ConvSpec`] for a device. Each pass binds tensors and returns the [`Work`], which overwrites its results
/// and gives the same bits every time it runs.
pub struct GpuConv {
    context: Context,
    spec: ConvSpec,
    algorithm: Algorithm,
    forward: Step,
    input_gradient: Option<Step>,
    /// The weight gradient of each anchor, or the only one if anchors are not mixed.
    weight_gradients: Vec<Step>,
}

impl GpuConv {
    /// Plans the forward pass. The backward passes are planned when first bound.
    pub async fn new(context: &Context, spec: ConvSpec) -> Result<Self> {
        Self::build(context, spec, false).await
    }

    async fn build(context: &Context, spec: ConvSpec, fixed_weights: bool) -> Result<Self> {
        let route = Route::new(&spec, Pass::Forward, fixed_weights, &GpuCosts::new(context, &spec, Pass::Forward))?;
        let algorithm = route.algorithm();
        let forward = context.checked(|| Step::new(context, &spec, route, Pass::Forward, fixed_weights)).await??;
        Ok(Self {
            context: context.clone(),
            spec,
            algorithm,
            forward,
            input_gradient: None,
            weight_gradients: Vec::new(),
        })
    }

    /// Checks operands that are shaped like the input, the weight and the output.
    fn check_shapes(&self, operands: [(&'static str, &GpuTensor); 3]) -> Result<()> {
        let shapes = [self.spec.input_shape(), self.spec.weight_shape(), self.spec.output_shape()];
        operands.into_iter().zip(shapes).try_for_each(|((name, tensor), shape)| tensor.check_shape(name, shape))
    }

    async fn plan(&self, spec: &ConvSpec, pass: Pass) -> Result<Step> {
        let route = Route::new(spec, pass, false, &GpuCosts::new(&self.context, spec, pass))?;
        self.context.checked(|| Step::new(&self.context, spec, route, pass, false)).await?
    }

    /// The problem that this plan computes.
    pub fn spec(&self) -> &ConvSpec {
        &self.spec
    }

    /// The algorithm of the forward pass, which is never [`Algorithm::Auto`].
    pub fn algorithm(&self) -> Algorithm {
        self.algorithm
    }

    /// The work that fills `output`.
    pub async fn forward(
        &self,
        input: &GpuTensor,
        parameters: Parameters<&GpuTensor>,
        output: &GpuTensor,
    ) -> Result<Work> {
        self.check_shapes([("input", input), ("weight", parameters.weight), ("output", output)])?;
        self.spec.check_forward(input.len(), parameters.map(GpuTensor::len), output.len())?;
        let Parameters { weight, bias, mix } = parameters.map(GpuTensor::view);
        let call =
            Call { bias, slope: self.spec.activation().negative_slope(), ..Call::new(input.view(), weight, mix) };
        let sources: Vec<_> = parameters.into_iter().chain([input]).chain(self.forward.kept()).collect();
        self.context
            .bind(&sources, &[output], |builder| self.forward.emit(builder, &mut Vec::new(), call, output.view()))
            .await
    }

    /// The work that fills `grad_input`.
    pub async fn input_gradient(
        &mut self,
        grad_output: &GpuTensor,
        parameters: Parameters<&GpuTensor>,
        grad_input: &GpuTensor,
    ) -> Result<Work> {
        self.check_shapes([("grad_input", grad_input), ("weight", parameters.weight), ("grad_output", grad_output)])?;
        self.spec.check_input_gradient(grad_output.len(), parameters.map(GpuTensor::len), grad_input.len())?;
        let step = match self.input_gradient.take() {
            Some(step) => step,
            None => self.plan(&self.spec, Pass::InputGradient).await?,
        };
        let step = self.input_gradient.insert(step);
        let call = Call::new(grad_output.view(), parameters.weight.view(), parameters.mix.map(GpuTensor::view));
        let sources: Vec<_> = parameters.into_iter().chain([grad_output]).collect();
        self.context
            .bind(&sources, &[grad_input], |builder| step.emit(builder, &mut Vec::new(), call, grad_input.view()))
            .await
    }

    /// The work that fills `gradients`. The bias's may be left out.
    pub async fn parameter_gradients(
        &mut self,
        input: &GpuTensor,
        grad_output: &GpuTensor,
        parameters: Parameters<&GpuTensor>,
        gradients: Parameters<&GpuTensor>,
    ) -> Result<Work> {
        self.check_shapes([("input", input), ("grad_weight", gradients.weight), ("grad_output", grad_output)])?;
        let lengths = parameters.map(GpuTensor::len);
        self.spec.check_parameter_gradients(input.len(), grad_output.len(), lengths, gradients.map(GpuTensor::len))?;
        let specs: Vec<_> = if lengths.mix.is_some() { self.spec.unmixed().collect() } else { vec![self.spec.clone()] };
        for spec in &specs[self.weight_gradients.len()..] {
            let step = self.plan(spec, Pass::WeightGradient).await?;
            self.weight_gradients.push(step);
        }
        let (sources, results): (Vec<_>, Vec<_>) =
            (parameters.into_iter().chain([input, grad_output]).collect(), gradients.into_iter().collect());
        self.context
            .bind(&sources, &results, |builder| {
                if let Some(grad_bias) = gradients.bias {
                    builder.channel_sums(grad_output.view(), None, self.spec.output_planes(), grad_bias.view())?;
                }
                let (call, scratch) = (Call::new(input.view(), grad_output.view(), None), &mut Vec::new());
                let (Some(mix), Some(grad_mix)) = (parameters.mix, gradients.mix) else {
                    return self.weight_gradients[0].emit(builder, scratch, call, gradients.weight.view());
                };
                // The output is linear in each anchor's share, so both gradients follow from each anchor's weight gradient.
                let of_anchor = builder.scratch(lengths.weight)?;
                for (anchor, step) in self.weight_gradients.iter().enumerate() {
                    step.emit(builder, scratch, call, of_anchor.view())?;
                    builder.add_parts(
                        of_anchor.view(),
                        [1, lengths.weight],
                        Finish::Scale(mix.view(), anchor),
                        gradients.weight.view(),
                        anchor > 0,
                    )?;
                    builder.channel_sums(
                        of_anchor.view(),
                        Some(parameters.weight.view()),
                        [1, 1, lengths.weight],
                        grad_mix.view().skip(anchor),
                    )?;
                }
                Ok(())
            })
            .await
    }
}

/// A forward pass whose parameters never change, so that its weights are rearranged or transformed only once.
pub struct GpuFixedConv {
    conv: GpuConv,
    parameters: Parameters<GpuTensor>,
}

impl GpuFixedConv {
    /// Uploads `parameters`, and transforms the weights.
    pub async fn new(context: &Context, spec: ConvSpec, parameters: Parameters<&[f32]>) -> Result<Self> {
        spec.check_parameters(["weight", "bias", "mix"], parameters.map(<[f32]>::len))?;
        let uploaded =
            context.checked(|| parameters.try_map(|values| GpuTensor::allocate(context, &[values.len()]))).await??;
        for (tensor, values) in uploaded.as_ref().into_iter().zip(parameters) {
            tensor.write(values).await?;
        }
        let conv = GpuConv::build(context, spec, true).await?;
        let kept: Vec<_> = conv.forward.kept().into_iter().collect();
        context
            .bind(&[&uploaded.weight], &kept, |builder| conv.forward.keep_weights(builder, uploaded.weight.view()))
            .await?
            .submit()
            .await?;
        Ok(Self { conv, parameters: uploaded })
    }

    /// The problem that this plan computes.
    pub fn spec(&self) -> &ConvSpec {
        &self.conv.spec
    }

    /// The work that fills `output`.
    pub async fn forward(&self, input: &GpuTensor, output: &GpuTensor) -> Result<Work> {
        self.conv.forward(input, self.parameters.as_ref(), output).await
    }
}
