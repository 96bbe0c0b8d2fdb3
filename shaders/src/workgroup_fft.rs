//! The layout of a transform that never leaves a workgroup, for `wgsl/shared/fft.wgsl`.

use std::f64::consts::TAU;

use askama::Template;

/// A Stockham FFT whose points stay in registers, up to 16 to an invocation, and pass through workgroup memory only
/// between passes. Invocation `lane` holds point `lane + i * lanes` in register `i`, both before and after.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct WorkgroupFft {
    pub(crate) size: usize,
    pub(crate) points: usize,
    pub(crate) lanes: usize,
    passes: Vec<Pass>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Pass {
    radix: usize,
    /// The length of the transforms that earlier passes have finished.
    span: usize,
    /// Where this pass's twiddles start in the table.
    twiddles: usize,
    /// Small transforms that each invocation does. Transform `g` has input `q` in register `g + q * groups`.
    groups: usize,
    /// Radix-2 steps: two registers, and sixteenths of a turn for their difference.
    butterflies: Vec<[usize; 3]>,
    /// The register in which the butterflies leave what belongs in each register.
    results: Vec<usize>,
}

impl WorkgroupFft {
    /// With real and imaginary parts exchanged in turn, this many points fill WebGPU's default workgroup memory.
    pub const MAX_SIZE: usize = 4096;

    /// `size` is a power of two up to [`MAX_SIZE`](Self::MAX_SIZE). The `radix`, a power of two up to 16, grows where
    /// the transform would otherwise take over 256 invocations.
    pub fn new(size: usize, radix: usize) -> Self {
        assert!(size.is_power_of_two() && size <= Self::MAX_SIZE, "no workgroup transform of {size} points");
        let points = size.min(radix).max(size / 256);
        let (mut passes, mut span, mut twiddles) = (Vec::new(), 1, 0);
        while span < size {
            let radix = points.min(size / span);
            passes.push(Pass::new(radix, span, twiddles, points / radix));
            twiddles += if span > 1 { (radix - 1) * span } else { 0 };
            span *= radix;
        }
        Self { size, points, lanes: size / points, passes }
    }

    /// Its points.
    pub fn size(&self) -> usize {
        self.size
    }

    /// The invocations that share one transform.
    pub fn lanes(&self) -> usize {
        self.lanes
    }

    /// The twiddle table, ordered so that neighbouring invocations read neighbouring entries. WGSL's own `sin` and
    /// `cos` are too inexact.
    pub fn twiddles(&self) -> Vec<[f32; 2]> {
        let of_pass = |&Pass { radix, span, .. }: &Pass| {
            (1..radix).flat_map(move |input| (0..span).map(move |place| Self::root(input * place, radix * span)))
        };
        self.passes.iter().skip(1).flat_map(of_pass).collect()
    }

    /// `exp(-2 pi i * numerator / denominator)`.
    pub fn root(numerator: usize, denominator: usize) -> [f32; 2] {
        let (sin, cos) = (-TAU * numerator as f64 / denominator as f64).sin_cos();
        [cos as f32, sin as f32]
    }
}

impl Pass {
    fn new(radix: usize, span: usize, twiddles: usize, groups: usize) -> Self {
        let mut butterflies = Vec::new();
        for half in (0..radix.ilog2()).rev().map(|bit| 1 << bit) {
            for (low, group) in
                (0..radix).filter(|low| low & half == 0).flat_map(|low| (0..groups).map(move |group| (low, group)))
            {
                butterflies.push([group + low * groups, group + (low + half) * groups, low % half * 8 / half]);
            }
        }
        let reversed = |output: usize| output.reverse_bits() >> (usize::BITS - radix.ilog2());
        let results =
            (0..radix * groups).map(|register| register % groups + reversed(register / groups) * groups).collect();
        Self { radix, span, twiddles, groups, butterflies, results }
    }
}

/// The passes of a transform, whose cells in workgroup memory start at `base`.
#[derive(Template)]
#[template(path = "shared/fft.wgsl", block = "transform")]
pub(crate) struct Transform<'a> {
    pub(crate) fft: &'a WorkgroupFft,
    pub(crate) base: &'static str,
}

/// The exchange that gives each of the first `count` registers the point at minus its index.
#[derive(Template)]
#[template(path = "shared/fft.wgsl", block = "mirrors")]
pub(crate) struct Mirrors<'a> {
    pub(crate) fft: &'a WorkgroupFft,
    pub(crate) count: usize,
    pub(crate) base: &'static str,
}
