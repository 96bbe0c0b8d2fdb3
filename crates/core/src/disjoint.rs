//! Lets threads write interleaved parts of one slice, which `split_at_mut` cannot hand out without allocating.

use std::marker::PhantomData;

pub(crate) struct Disjoint<'a> {
    start: *mut f32,
    len: usize,
    borrow: PhantomData<&'a mut [f32]>,
}

#[expect(unsafe_code, reason = "it holds a raw pointer")]
// SAFETY: it stands for a `&mut [f32]`, and callers of `part` keep threads apart.
unsafe impl Sync for Disjoint<'_> {}

impl<'a> Disjoint<'a> {
    pub(crate) fn new(values: &'a mut [f32]) -> Self {
        Self { start: values.as_mut_ptr(), len: values.len(), borrow: PhantomData }
    }

    /// Asks for `len` values from `start` to be brought near. They need not exist.
    #[inline(always)]
    pub(crate) fn prefetch(&self, start: usize, len: usize) {
        crate::simd::prefetch(self.start.wrapping_add(start), len);
    }

    /// `len` values from `start`. The bounds are checked.
    ///
    /// # Safety
    /// No other part that overlaps this one may be alive.
    #[expect(unsafe_code, clippy::mut_from_ref, reason = "the tiles of a plan never overlap, which types cannot show")]
    #[inline(always)]
    pub(crate) unsafe fn part(&self, start: usize, len: usize) -> &mut [f32] {
        assert!(start <= self.len && len <= self.len - start);
        // SAFETY: the range is within the borrowed slice, and the caller vouches that it is not aliased.
        unsafe { std::slice::from_raw_parts_mut(self.start.add(start), len) }
    }
}
