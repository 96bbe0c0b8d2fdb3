//! What operations accept as a tensor.

use std::borrow::Cow;

use descant_core::tensor::{Tensor, TensorView};

use crate::{Error, Result};

/// An array of `f32` that an operation can read: a [`Tensor`], a [`TensorView`], a slice, array or vector as one axis,
/// or, with the `ndarray` feature, any ndarray array or view.
pub trait AsTensor {
    /// Its shape, and its values in row-major order. They are copied only if they are stored in another order.
    fn row_major(&self) -> Result<(Vec<usize>, Cow<'_, [f32]>)>;
}

impl<T: AsTensor + ?Sized> AsTensor for &T {
    fn row_major(&self) -> Result<(Vec<usize>, Cow<'_, [f32]>)> {
        (**self).row_major()
    }
}

impl AsTensor for Tensor {
    fn row_major(&self) -> Result<(Vec<usize>, Cow<'_, [f32]>)> {
        Ok((self.shape().to_vec(), self.values().into()))
    }
}

impl AsTensor for TensorView<'_> {
    fn row_major(&self) -> Result<(Vec<usize>, Cow<'_, [f32]>)> {
        Ok((self.shape().to_vec(), self.values().into()))
    }
}

impl AsTensor for [f32] {
    fn row_major(&self) -> Result<(Vec<usize>, Cow<'_, [f32]>)> {
        Ok((vec![self.len()], self.into()))
    }
}

impl<const N: usize> AsTensor for [f32; N] {
    fn row_major(&self) -> Result<(Vec<usize>, Cow<'_, [f32]>)> {
        self[..].row_major()
    }
}

impl AsTensor for Vec<f32> {
    fn row_major(&self) -> Result<(Vec<usize>, Cow<'_, [f32]>)> {
        self[..].row_major()
    }
}

/// An operand in row-major order.
pub(crate) struct Operand<'a> {
    pub(crate) shape: Vec<usize>,
    pub(crate) values: Cow<'a, [f32]>,
}

impl<'a> Operand<'a> {
    pub(crate) fn new(tensor: &'a dyn AsTensor) -> Result<Self> {
        let (shape, values) = tensor.row_major()?;
        Ok(Self { shape, values })
    }

    /// Plans see only lengths, which a transposed operand would pass.
    pub(crate) fn shaped(tensor: &'a dyn AsTensor, name: &'static str, shape: &[usize]) -> Result<Self> {
        let operand = Self::new(tensor)?;
        if operand.shape != shape {
            return Err(wrong_shape(name, format_args!("{shape:?}"), &operand.shape));
        }
        Ok(operand)
    }

    pub(crate) fn values(&self) -> &[f32] {
        &self.values
    }

    #[cfg(feature = "gpu")]
    pub(crate) async fn upload(&self, context: &descant_gpu::Context) -> Result<descant_gpu::GpuTensor> {
        Ok(descant_gpu::GpuTensor::upload(context, TensorView::new(&self.shape, &self.values)?).await?)
    }
}

pub(crate) fn wrong_shape(name: &'static str, allowed: impl std::fmt::Display, given: &[usize]) -> Error {
    descant_core::Error::parameter(name, format_args!("of shape {allowed}"), format_args!("of shape {given:?}")).into()
}
