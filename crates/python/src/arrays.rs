//! NumPy arrays as slices of `f32`, with no copy.

use std::ops::Range;

use descant::TensorView;
use numpy::{Complex32, Element, PyArrayDyn, PyReadonlyArrayDyn, PyReadwriteArrayDyn, PyUntypedArray, prelude::*};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;

use crate::error::{Result, refused};

const PACKED: &str = "C-contiguous and aligned";

/// An operand. As everywhere in Descant, a complex one has an extra last axis of 2.
pub struct Input<'py> {
    array: Floats<PyReadonlyArrayDyn<'py, f32>, PyReadonlyArrayDyn<'py, Complex32>>,
    shape: Vec<usize>,
}

/// The caller's `out`, or a new array.
pub struct Output<'py>(Floats<PyReadwriteArrayDyn<'py, f32>, PyReadwriteArrayDyn<'py, Complex32>>);

enum Floats<R, C> {
    Real(R),
    Complex(C),
}

impl<'py> FromPyObject<'_, 'py> for Input<'py> {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let untyped = object.cast::<PyUntypedArray>()?;
        if !is_packed(&untyped) {
            return Err(PyValueError::new_err(format!("an operand must be {PACKED}")));
        }
        let busy = |_| PyValueError::new_err("an operand is being written as the `out` of another call");
        let mut shape = untyped.shape().to_vec();
        let array = match object.cast::<PyArrayDyn<f32>>() {
            Ok(real) => Floats::Real(real.try_readonly().map_err(busy)?),
            Err(_) => {
                shape.push(2);
                Floats::Complex(object.cast::<PyArrayDyn<Complex32>>()?.try_readonly().map_err(busy)?)
            }
        };
        Ok(Self { array, shape })
    }
}

impl Input<'_> {
    pub fn values(&self) -> &[f32] {
        match &self.array {
            Floats::Real(array) => array.as_slice().expect(PACKED),
            Floats::Complex(array) => bytemuck::cast_slice(array.as_slice().expect(PACKED)),
        }
    }

    pub fn view(&self) -> Result<TensorView<'_>> {
        Ok(TensorView::new(&self.shape, self.values())?)
    }
}

impl<'py> Output<'py> {
    /// A new real array, whose values are unspecified.
    pub fn empty(py: Python<'py>, shape: &[usize]) -> Result<Self> {
        Self::new(py, None, shape, false, [])
    }

    /// Checks `out` if there is one. If `complex`, `shape` ends in the axis of 2.
    pub fn new<'a>(
        py: Python<'py>,
        out: Option<Bound<'py, PyAny>>,
        shape: &[usize],
        complex: bool,
        operands: impl IntoIterator<Item = &'a [f32]>,
    ) -> Result<Self> {
        Ok(Self(if complex {
            Floats::Complex(writable(py, out, &shape[..shape.len() - 1], operands)?)
        } else {
            Floats::Real(writable(py, out, shape, operands)?)
        }))
    }

    pub fn values(&mut self) -> &mut [f32] {
        match &mut self.0 {
            Floats::Real(array) => array.as_slice_mut().expect(PACKED),
            Floats::Complex(array) => bytemuck::cast_slice_mut(array.as_slice_mut().expect(PACKED)),
        }
    }

    pub fn into_array(self) -> Bound<'py, PyAny> {
        match &self.0 {
            Floats::Real(array) => array.as_any().clone(),
            Floats::Complex(array) => array.as_any().clone(),
        }
    }
}

fn is_packed(array: &Bound<'_, PyUntypedArray>) -> bool {
    array.is_c_contiguous() && array.is_aligned()
}

fn writable<'a, 'py, T: Element>(
    py: Python<'py>,
    out: Option<Bound<'py, PyAny>>,
    shape: &[usize],
    operands: impl IntoIterator<Item = &'a [f32]>,
) -> Result<PyReadwriteArrayDyn<'py, T>> {
    // Unlike the constructors of the numpy crate, this raises MemoryError, and spends no time on zeros.
    static EMPTY: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let dtype = T::get_dtype(py);
    let out = match out {
        Some(out) => out,
        None => EMPTY.import(py, "numpy", "empty")?.call1((shape, &dtype))?,
    };
    let wrong_type = |_| PyTypeError::new_err(format!("out must be a NumPy array of {dtype}"));
    let out = out.cast_into::<PyArrayDyn<T>>().map_err(wrong_type)?;
    if out.shape() != shape {
        return Err(refused("out", format_args!("of shape {shape:?}"), format_args!("of shape {:?}", out.shape())));
    }
    if !is_packed(out.as_untyped()) {
        return Err(refused("out", PACKED, "not"));
    }
    // Addresses are compared because NumPy cannot tell that two arrays wrap one buffer, such as a torch tensor's.
    let written = out.data().addr()..out.data().addr() + out.len() * size_of::<T>();
    let overlaps = |Range { start, end }: Range<*const f32>| start.addr() < written.end && written.start < end.addr();
    if operands.into_iter().any(|operand| overlaps(operand.as_ptr_range())) {
        return Err(refused("out", "apart from the operands in memory", "overlapping one"));
    }
    out.try_readwrite().map_err(|_| refused("out", "writeable, and in use by no other call", "not"))
}
