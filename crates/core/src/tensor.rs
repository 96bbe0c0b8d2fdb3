//! Row-major arrays of `f32`, and the checks on their sizes.

use crate::{Error, Result};

/// The most values in one tensor (8 GiB), so that every index fits 32 signed bits on any device.
pub const MAX_ELEMENTS: usize = i32::MAX as usize;

/// The number of values in `shape`, or an error that names the operand if there are too many.
pub fn element_count(name: &'static str, shape: &[usize]) -> Result<usize> {
    let count = shape.iter().try_fold(1usize, |count, &size| count.checked_mul(size));
    let too_large =
        || Error::parameter(name, format_args!("at most {MAX_ELEMENTS} values"), format_args!("of shape {shape:?}"));
    count.filter(|&count| count <= MAX_ELEMENTS).ok_or_else(too_large)
}

/// Refuses an operand whose length is not that of `shape`.
pub fn check_len(name: &'static str, len: usize, shape: &[usize]) -> Result<()> {
    let wanted = element_count(name, shape)?;
    if len == wanted {
        return Ok(());
    }
    Err(Error::parameter(name, format_args!("{wanted} values, for the shape {shape:?}"), format_args!("{len} values")))
}

/// `len` zeros, or an error where `vec!` would abort.
pub fn zeros<T: bytemuck::Zeroable>(len: usize) -> Result<Vec<T>> {
    let values = bytemuck::allocation::try_zeroed_vec(len)
        .map_err(|()| Error::OutOfMemory { bytes: len as u64 * size_of::<T>() as u64 })?;
    #[cfg(target_os = "linux")]
    prefer_huge_pages(&values);
    Ok(values)
}

/// Faulting in 4 KiB pages one by one can take longer than the convolution that fills them.
#[cfg(target_os = "linux")]
fn prefer_huge_pages<T>(values: &[T]) {
    const HUGE_PAGE: usize = 2 << 20;
    let start = values.as_ptr().cast::<u8>();
    let skipped = start.align_offset(HUGE_PAGE);
    let bytes = size_of_val(values).saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
    if bytes > 0 {
        #[expect(unsafe_code, reason = "madvise has no safe wrapper")]
        // SAFETY: the range lies within `values`, and this advice changes no contents. A refusal is harmless.
        unsafe {
            libc::madvise(start.wrapping_add(skipped).cast_mut().cast(), bytes, libc::MADV_HUGEPAGE);
        }
    }
}

/// An owned array. A complex one has an extra last axis of 2: real, imaginary.
#[derive(Clone, Debug, PartialEq)]
pub struct Tensor {
    shape: Vec<usize>,
    values: Vec<f32>,
}

/// A borrowed array.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TensorView<'a> {
    shape: &'a [usize],
    values: &'a [f32],
}

impl Tensor {
    /// Takes `values` in row-major order.
    pub fn new(shape: &[usize], values: Vec<f32>) -> Result<Self> {
        check_len("the tensor", values.len(), shape)?;
        Ok(Self { shape: shape.to_vec(), values })
    }

    /// All zeros.
    pub fn zeros(shape: &[usize]) -> Result<Self> {
        Self::new(shape, zeros(element_count("the tensor", shape)?)?)
    }

    /// Seeded values, spread evenly between `-bound` and `bound`.
    pub fn uniform(shape: &[usize], bound: f32, seed: u64) -> Result<Self> {
        let (mut tensor, mut random) = (Self::zeros(shape)?, fastrand::Rng::with_seed(seed));
        tensor.values.fill_with(|| bound * (2.0 * random.f32() - 1.0));
        Ok(tensor)
    }

    /// The size of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The values in row-major order.
    pub fn values(&self) -> &[f32] {
        &self.values
    }

    /// The values, to change.
    pub fn values_mut(&mut self) -> &mut [f32] {
        &mut self.values
    }

    /// The values, without their shape.
    pub fn into_values(self) -> Vec<f32> {
        self.values
    }

    /// Borrows it.
    pub fn view(&self) -> TensorView<'_> {
        TensorView { shape: &self.shape, values: &self.values }
    }
}

impl<'a> TensorView<'a> {
    /// Borrows `values`, which are in row-major order.
    pub fn new(shape: &'a [usize], values: &'a [f32]) -> Result<Self> {
        check_len("the tensor", values.len(), shape)?;
        Ok(Self { shape, values })
    }

    /// The size of each axis.
    pub fn shape(&self) -> &'a [usize] {
        self.shape
    }

    /// The values in row-major order.
    pub fn values(&self) -> &'a [f32] {
        self.values
    }
}

impl<'a> From<&'a Tensor> for TensorView<'a> {
    fn from(tensor: &'a Tensor) -> Self {
        tensor.view()
    }
}

/// The largest difference between `got` and `want`, as a share of the largest value in `want`. It is infinite if their
/// lengths differ or `got` holds a value that is not finite. Descant keeps it under [`TOLERANCE`].
pub fn relative_error(got: &[f32], want: &[f32]) -> f32 {
    if got.len() != want.len() || got.iter().any(|value| !value.is_finite()) {
        return f32::INFINITY;
    }
    let largest = want.iter().fold(f32::MIN_POSITIVE, |largest, value| largest.max(value.abs()));
    got.iter().zip(want).fold(0.0, |worst: f32, (got, want)| worst.max((got - want).abs())) / largest
}

/// The [`relative_error`] that every operation stays within, against an exact result.
pub const TOLERANCE: f32 = 2e-5;
