//! One pass of a convolution, with its tables on the device.

use descant_core::conv::plan::{self, Form, Pass, Route};
use descant_core::conv::{Axis, ConvSpec, PaddingMode};
use descant_shaders::Kernel;

use super::direct::{DirectGradient, DirectProduct};
use super::spectral::GpuSpectral;
use crate::params::params;
use crate::rows::Blend;
use crate::tensor::View;
use crate::work::{Builder, Each};
use crate::{Context, GpuTensor, Result, harmonic};

/// The operands of a [`Pass`], but for its target.
#[derive(Clone, Copy)]
pub(super) struct Call<'a> {
    pub(super) first: View<'a>,
    pub(super) second: View<'a>,
    pub(super) mix: Option<View<'a>>,
    pub(super) bias: Option<View<'a>>,
    /// The activation's factor on negative results.
    pub(super) slope: f32,
    /// Whether a weight gradient is added to its target.
    pub(super) accumulate: bool,
}

impl<'a> Call<'a> {
    pub(super) fn new(first: View<'a>, second: View<'a>, mix: Option<View<'a>>) -> Self {
        Self { first, second, mix, bias: None, slope: 1.0, accumulate: false }
    }
}

pub(super) struct Step {
    pass: Pass,
    /// The floats in each of its scratch tensors, and then in those of an inner step.
    scratch_lens: Vec<usize>,
    work: Kind,
}

enum Kind {
    Product(DirectProduct),
    Gradient(Box<DirectGradient>),
    Spectral(Box<GpuSpectral>),
    Staged(Box<Staged>),
}

/// A pass that goes through a lowered or padded copy of a few batch items.
struct Staged {
    conversion: Conversion,
    inner: Step,
    chunks: usize,
    /// The channels of a chunk, and its floats in the input and in the output.
    planes: usize,
    input_len: usize,
    output_len: usize,
}

enum Conversion {
    Blend(Blend),
    Fold([Axis; 3], PaddingMode),
}

impl Step {
    pub(super) fn new(
        context: &Context,
        spec: &ConvSpec,
        route: Route,
        pass: Pass,
        fixed_weights: bool,
    ) -> Result<Self> {
        let (scratch_lens, work) = match route {
            Route::Direct { mut gathers, .. } if pass == Pass::WeightGradient => {
                let gradient = DirectGradient::new(context, gathers.remove(0), spec.scratch_bytes())?;
                (gradient.scratch_lens(), Kind::Gradient(Box::new(gradient)))
            }
            Route::Direct { gathers, winograd } => {
                let product = DirectProduct::new(context, gathers, winograd, fixed_weights, spec.scratch_bytes())?;
                (product.scratch_lens(), Kind::Product(product))
            }
            Route::Spectral(plan, blocks) => {
                let spectral = GpuSpectral::new(context, *plan, blocks)?;
                (spectral.scratch_lens(), Kind::Spectral(Box::new(spectral)))
            }
            Route::Staged(staged) => {
                let plan::Staged { form, spec: chunk, route, chunks } = *staged;
                let inner = Self::new(context, &chunk, route, pass, fixed_weights)?;
                let (stored, len) = (chunk.input_shape(), |shape: &[usize]| shape.iter().product::<usize>());
                let (conversion, planes) = match form {
                    Form::Lowered(lower) if pass == Pass::InputGradient => {
                        (Conversion::Blend(harmonic::adjoint(context, &lower)?), lower.planes)
                    }
                    Form::Lowered(lower) => (Conversion::Blend(harmonic::lowering(context, &lower)?), lower.planes),
                    Form::Padded(axes, mode) => (Conversion::Fold(axes, mode), len(&stored[..2])),
                };
                let scratch_lens = [&[len(stored)], &inner.scratch_lens[..]].concat();
                let (input_len, output_len) = (len(spec.input_shape()) / chunks, len(spec.output_shape()) / chunks);
                (
                    scratch_lens,
                    Kind::Staged(Box::new(Staged { conversion, inner, chunks, planes, input_len, output_len })),
                )
            }
        };
        Ok(Self { pass, scratch_lens, work })
    }

    /// Fixed weights in the form that this step reads, if it keeps them.
    pub(super) fn kept(&self) -> Option<&GpuTensor> {
        match &self.work {
            Kind::Product(product) => product.kept.as_ref(),
            Kind::Gradient(_) => None,
            Kind::Spectral(spectral) => spectral.kept.as_ref(),
            Kind::Staged(staged) => staged.inner.kept(),
        }
    }

    /// Fills [`kept`](Self::kept).
    pub(super) fn keep_weights(&self, builder: &mut Builder, weight: View) -> Result<()> {
        match &self.work {
            Kind::Product(product) => product.keep_weights(builder, weight),
            Kind::Gradient(_) => {}
            Kind::Spectral(spectral) => spectral.keep_weights(builder, weight)?,
            Kind::Staged(staged) => staged.inner.keep_weights(builder, weight)?,
        }
        Ok(())
    }

    /// `scratch` may come from an earlier step, and is kept if it has the right sizes.
    pub(super) fn emit(
        &self,
        builder: &mut Builder,
        scratch: &mut Vec<GpuTensor>,
        call: Call,
        target: View,
    ) -> Result<()> {
        if !scratch.iter().map(GpuTensor::len).eq(self.scratch_lens.iter().copied()) {
            *scratch = self.scratch_lens.iter().map(|&len| builder.scratch(len)).collect::<Result<_>>()?;
        }
        self.emit_with(builder, scratch, call, target)
    }

    fn emit_with(&self, builder: &mut Builder, scratch: &[GpuTensor], call: Call, target: View) -> Result<()> {
        let Staged { conversion, inner, chunks, planes, input_len, output_len } = match &self.work {
            Kind::Product(product) => return product.emit(builder, scratch, call, target),
            Kind::Gradient(gradient) => return gradient.emit(builder, scratch, call, target),
            Kind::Spectral(spectral) => return spectral.emit(builder, scratch, call, target),
            Kind::Staged(staged) => &**staged,
        };
        let (stored, scratch, plain) = (scratch[0].view(), &scratch[1..], Call { mix: None, ..call });
        let convert = |builder: &mut Builder, source: View, result: View| match conversion {
            Conversion::Blend(blend) => blend.emit(builder, *planes, source, call.mix, result),
            Conversion::Fold(axes, mode) => {
                fold(builder, axes, *mode, *planes, source, result);
                Ok(())
            }
        };
        for chunk in 0..*chunks {
            let (input, output) = (chunk * input_len, chunk * output_len);
            if self.pass == Pass::InputGradient {
                inner.emit_with(builder, scratch, Call { first: call.first.skip(output), ..plain }, stored)?;
                convert(builder, stored, target.skip(input))?;
                continue;
            }
            convert(builder, call.first.skip(input), stored)?;
            match self.pass {
                Pass::Forward => {
                    inner.emit_with(builder, scratch, Call { first: stored, ..plain }, target.skip(output))?
                }
                _ => inner.emit_with(
                    builder,
                    scratch,
                    Call { first: stored, second: call.second.skip(output), accumulate: chunk > 0, ..plain },
                    target,
                )?,
            }
        }
        Ok(())
    }
}

fn fold(builder: &mut Builder, axes: &[Axis; 3], mode: PaddingMode, planes: usize, padded: View, result: View) {
    let product = |of: &dyn Fn(&Axis) -> usize| axes.iter().map(of).product();
    let mut params = params!(mode);
    for (index, axis) in axes.iter().enumerate() {
        params.nest("", params!(len = axis.input, before = axis.before, after = axis.after), index);
    }
    let each = Each {
        kernel: Kernel::Fold {},
        params,
        slabs: planes,
        source: (padded, product(&|axis| axis.before + axis.input + axis.after)),
        source_unit: 1,
        result: (result, product(&|axis| axis.input)),
        terms: Some(product(&|axis| if mode == PaddingMode::Replicate { axis.before + 1 + axis.after } else { 3 })),
        accumulate: false,
    };
    builder.push_each(each, |read, written| vec![read.binding.clone(), written.binding.clone()]);
}
