//! To and from ndarray.

use std::borrow::Cow;

use descant_core::tensor::Tensor;
use ndarray::{Array, ArrayBase, ArrayRef, Data, Dimension};

use crate::operand::wrong_shape;
use crate::{AsTensor, Result};

impl<D: Dimension> AsTensor for ArrayRef<f32, D> {
    fn row_major(&self) -> Result<(Vec<usize>, Cow<'_, [f32]>)> {
        if let Some(values) = self.as_slice() {
            return Ok((self.shape().to_vec(), values.into()));
        }
        // A broadcast view can be far larger than memory, so the allocation must be able to fail.
        let mut copy: Array<f32, D> = Tensor::zeros(self.shape())?.into_array()?;
        copy.assign(self);
        Ok((self.shape().to_vec(), copy.into_raw_vec_and_offset().0.into()))
    }
}

impl<S: Data<Elem = f32>, D: Dimension> AsTensor for ArrayBase<S, D> {
    fn row_major(&self) -> Result<(Vec<usize>, Cow<'_, [f32]>)> {
        <ArrayRef<f32, D>>::row_major(self)
    }
}

/// Turns a result into an ndarray array.
pub trait IntoArray {
    /// The same values, with no copy. It is an error if `D` has another number of axes.
    fn into_array<D: Dimension>(self) -> Result<Array<f32, D>>;
}

impl IntoArray for Tensor {
    fn into_array<D: Dimension>(self) -> Result<Array<f32, D>> {
        let shape = self.shape().to_vec();
        Array::from_shape_vec(&shape[..], self.into_values()).and_then(Array::into_dimensionality).map_err(|_| {
            wrong_shape("the tensor", format_args!("[..] with {} axes", D::NDIM.unwrap_or(shape.len())), &shape)
        })
    }
}
