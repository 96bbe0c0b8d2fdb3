//! `lower`, `shift` and their adjoint.

use descant_core::harmonic::{LowerSpec, RowTable, Term};
use descant_shaders::BlendValue;

use crate::rows::Blend;
use crate::{Context, GpuTensor, Result, Work};

/// Runs a [`LowerSpec`] on a device.
pub struct GpuLower {
    context: Context,
    spec: LowerSpec,
    forward: Blend,
    adjoint: Blend,
}

impl GpuLower {
    /// Uploads the tables.
    pub async fn new(context: &Context, spec: LowerSpec) -> Result<Self> {
        let (forward, adjoint) = context.checked(|| (lowering(context, &spec), adjoint(context, &spec))).await?;
        Ok(Self { context: context.clone(), forward: forward?, adjoint: adjoint?, spec })
    }

    /// The problem that this plan computes.
    pub fn spec(&self) -> &LowerSpec {
        &self.spec
    }

    /// The work that fills `output` with the lowered `input`. `mix` weighs the anchors, if they are mixed.
    pub async fn forward(&self, input: &GpuTensor, mix: Option<&GpuTensor>, output: &GpuTensor) -> Result<Work> {
        self.check(("input", input), ("output", output), mix)?;
        self.bind(&self.forward, input, mix, output).await
    }

    /// The work that fills `grad_input` with the adjoint of `grad_output`.
    pub async fn adjoint(
        &self,
        grad_output: &GpuTensor,
        mix: Option<&GpuTensor>,
        grad_input: &GpuTensor,
    ) -> Result<Work> {
        self.check(("grad_input", grad_input), ("grad_output", grad_output), mix)?;
        self.bind(&self.adjoint, grad_output, mix, grad_input).await
    }

    fn check(
        &self,
        plain: (&'static str, &GpuTensor),
        lowered: (&'static str, &GpuTensor),
        mix: Option<&GpuTensor>,
    ) -> Result<()> {
        plain.1.check_shape(plain.0, &self.spec.input_shape)?;
        lowered.1.check_shape(lowered.0, &self.spec.output_shape)?;
        Ok(self.spec.check(plain.1.len(), lowered.1.len(), mix.map(GpuTensor::len))?)
    }

    async fn bind(
        &self,
        blend: &Blend,
        source: &GpuTensor,
        mix: Option<&GpuTensor>,
        result: &GpuTensor,
    ) -> Result<Work> {
        let sources: Vec<_> = [source].into_iter().chain(mix).collect();
        self.context
            .bind(&sources, &[result], |builder| {
                blend.emit(builder, self.spec.planes, source.view(), mix.map(GpuTensor::view), result.view())
            })
            .await
    }
}

pub(crate) fn lowering(context: &Context, spec: &LowerSpec) -> Result<Blend> {
    let table = RowTable::new(&spec.harmonics, spec.bins, spec.count);
    let terms = |row: usize| table.terms(row % spec.bins, row / spec.bins).iter().copied();
    Blend::new(context, BlendValue::Real, spec.bins, spec.steps, (0..spec.count * spec.bins).map(terms))
}

pub(crate) fn adjoint(context: &Context, spec: &LowerSpec) -> Result<Blend> {
    let table = &RowTable::new(&spec.harmonics, spec.bins, spec.count).transposed();
    let in_slot = move |bin: usize, slot: usize| {
        table.terms(bin, slot).iter().map(move |term| Term { row: (slot * spec.bins) as u32 + term.row, ..*term })
    };
    let terms = |bin: usize| (0..spec.count).flat_map(move |slot| in_slot(bin, slot));
    Blend::new(context, BlendValue::Real, spec.count * spec.bins, spec.steps, (0..spec.bins).map(terms))
}
