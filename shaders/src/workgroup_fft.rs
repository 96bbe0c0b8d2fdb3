//! The layout of a transform that never leaves a workgroup, for `wgsl/shared/fft.wgsl`.

use std::f64::consts::TAU;

use askama::Template;

use crate::butterflies::Butterfly;
use crate::radices::{self, MAX_INVOCATIONS, PRIMES};

/// The banks of workgroup memory on common GPUs, each one float wide.
const BANKS: usize = 32;

/// A Stockham FFT whose points stay in registers, and pass through workgroup memory only between passes. The
/// invocations that share one line are its *lanes*, and a workgroup may transform several lines at once.
///
/// If the size is a power of two, lane `l` holds point `l + i * lanes` in register `i`, both before and after.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct WorkgroupFft {
    pub(crate) size: usize,
    /// The registers of an invocation.
    pub(crate) points: usize,
    pub(crate) lanes: usize,
    pub(crate) lines: usize,
    /// This many lines take turns among neighbouring invocations, so that they can read neighbouring addresses.
    pub(crate) bundle: usize,
    radices: Vec<usize>,
    /// Where its twiddles start in the table.
    first_twiddle: usize,
}

/// One pass, as the template writes it out.
struct Pass {
    radix: usize,
    /// The length of the transforms that earlier passes have finished.
    span: usize,
    /// Where this pass's twiddles start in the table.
    twiddles: usize,
    /// The small transforms that each invocation does. Transform `g` has input `q` in register `g + q * groups`.
    groups: Vec<Share>,
    butterflies: Vec<Butterfly>,
    /// The register in which the butterflies leave what belongs in each register.
    results: Vec<usize>,
    /// The unused cells after each finished transform in workgroup memory.
    padding: usize,
}

/// What one of several items, such as a point or a small transform, is for each lane.
#[derive(Clone)]
pub(crate) struct Share {
    /// WGSL for its index. Lanes that have no item repeat the last one.
    pub(crate) index: String,
    /// WGSL for whether the lane has an item, unless all do.
    guard: Option<String>,
}

impl Share {
    /// The start of a statement whose block runs only in lanes that have an item.
    pub(crate) fn if_held(&self) -> String {
        self.guard.as_ref().map_or_else(String::new, |guard| format!("if {guard} "))
    }
}

impl WorkgroupFft {
    /// With real and imaginary parts exchanged in turn, this many points fill WebGPU's default workgroup memory.
    pub const MAX_SIZE: usize = 4096;

    /// The prime factors of `size` in ascending order, unless one is too large for a butterfly.
    pub fn factors(mut size: usize) -> Option<Vec<usize>> {
        let mut factors = Vec::new();
        for prime in PRIMES {
            while size > 1 && size.is_multiple_of(prime) {
                factors.push(prime);
                size /= prime;
            }
        }
        (size == 1).then_some(factors)
    }

    /// One line of `size` points, which has [`factors`](Self::factors) and is at most [`MAX_SIZE`](Self::MAX_SIZE).
    /// An invocation holds about `radix` points, a power of two up to 16.
    pub fn new(size: usize, radix: usize) -> Self {
        assert!(Self::factors(size).is_some() && size <= Self::MAX_SIZE, "no workgroup transform of {size} points");
        let (radices, lanes) = radices::choose(size, radix);
        let points = radices.iter().map(|radix| (size / radix).div_ceil(lanes) * radix).fold(1, usize::max);
        Self { size, points, lanes, lines: 1, bundle: 1, radices, first_twiddle: 0 }
    }

    /// With up to `lines` lines, as far as they fit a workgroup, in bundles of up to `bundle`.
    pub(crate) fn with_lines(mut self, lines: usize, bundle: usize) -> Self {
        let lines = lines.min(MAX_INVOCATIONS / self.lanes).min(Self::MAX_SIZE / self.line_cells()).max(1);
        self.bundle = 1 << bundle.min(lines).ilog2();
        self.lines = (lines / self.bundle).min(Self::MAX_SIZE / self.pitch()).max(1) * self.bundle;
        self
    }

    /// The same transform, taking its points in the registers where this one leaves them. Its twiddles follow these.
    pub(crate) fn reversed(&self) -> Self {
        if self.size.is_power_of_two() {
            return self.clone();
        }
        let radices = self.radices.iter().rev().copied().collect();
        Self { radices, first_twiddle: self.twiddles().len(), ..self.clone() }
    }

    /// The number of points in the transform.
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
        let of_pass = |(radix, span): (usize, usize)| {
            (1..radix).flat_map(move |input| (0..span).map(move |place| Self::root(input * place, radix * span)))
        };
        self.spans().skip(1).flat_map(of_pass).collect()
    }

    /// The twiddle table of a kernel that also runs the [`reversed`](Self::reversed) transform.
    pub(crate) fn twiddles_both_ways(&self) -> Vec<[f32; 2]> {
        let reversed = self.reversed();
        [self.twiddles(), if reversed.first_twiddle > 0 { reversed.twiddles() } else { Vec::new() }].concat()
    }

    /// `exp(-2 pi i * numerator / denominator)`.
    pub fn root(numerator: usize, denominator: usize) -> [f32; 2] {
        let (sin, cos) = (-TAU * numerator as f64 / denominator as f64).sin_cos();
        [cos as f32, sin as f32]
    }

    /// The point in each of the first registers before the transform.
    pub(crate) fn inputs(&self) -> Vec<Share> {
        self.registers(self.radices.first())
    }

    /// The point in each of the first registers after the transform.
    pub(crate) fn outputs(&self) -> Vec<Share> {
        self.registers(self.radices.last())
    }

    /// The floats of workgroup memory that the lines need, in whole rows of banks.
    pub(crate) fn cells(&self) -> usize {
        let earlier_bundles = self.lines / self.bundle - 1;
        (earlier_bundles * self.pitch() + self.bundle * self.line_cells()).next_multiple_of(BANKS)
    }

    /// WGSL for the first cell of line `own`, whose further cells lie a bundle apart. Bundles are `pitch` apart.
    fn first_cell(&self, pitch: usize) -> String {
        let bundle = self.bundle;
        if self.lines == 1 { "0u".into() } else { format!("own / {bundle}u * {pitch}u + own % {bundle}u") }
    }

    /// The cells from one bundle to the next. Each bundle starts in the bank after the last that the one before takes,
    /// so invocations that reach neighbouring points, forwards or backwards, meet different banks.
    fn pitch(&self) -> usize {
        let (invocations, cells) = (self.bundle * self.lanes, self.bundle * self.line_cells());
        invocations + (cells - invocations).next_multiple_of(BANKS)
    }

    /// The cells of one line with its padding, in either order of the passes.
    fn line_cells(&self) -> usize {
        let mut most = 0;
        for order in [self.radices.clone(), self.radices.iter().rev().copied().collect()] {
            let mut span = 1;
            for &radix in order.iter().take(order.len().saturating_sub(1)) {
                most = most.max(self.size / (radix * span) * self.padding(radix, span));
                span *= radix;
            }
        }
        self.size + most
    }

    /// Short transforms of an even radix would be written to few banks, so padding makes their stride an odd multiple
    /// of the span, where there is room. A power of two has no room, and its indices are scrambled instead.
    fn padding(&self, radix: usize, span: usize) -> usize {
        let fits = self.size + self.size / radix <= self.size.next_power_of_two().max(Self::MAX_SIZE / 4);
        if radix.is_multiple_of(2) && span < BANKS && fits && !self.size.is_power_of_two() { span } else { 0 }
    }

    /// Each pass's radix, and the length of the transforms that earlier passes have finished.
    fn spans(&self) -> impl Iterator<Item = (usize, usize)> {
        self.radices.iter().scan(1, |span, &radix| Some((radix, std::mem::replace(span, *span * radix))))
    }

    /// The small transforms of a pass of `radix` that each lane does.
    fn groups(&self, radix: usize) -> Vec<Share> {
        let count = self.size / radix;
        let group = |first: usize| match first + self.lanes <= count {
            true => Share { index: format!("(lane + {first}u)"), guard: None },
            false => Share {
                index: format!("min(lane + {first}u, {}u)", count - 1),
                guard: Some(format!("lane < {}u", count - first)),
            },
        };
        (0..count).step_by(self.lanes).map(group).collect()
    }

    /// The point in each register around a pass of `radix`. A transform of one point has no pass.
    fn registers(&self, radix: Option<&usize>) -> Vec<Share> {
        let radix = radix.copied().unwrap_or(1);
        let of_input = |offset: usize| {
            let shifted = move |group: Share| Share { index: format!("({} + {offset}u)", group.index), ..group };
            self.groups(radix).into_iter().map(shifted)
        };
        (0..self.size).step_by(self.size / radix).flat_map(of_input).collect()
    }

    fn passes(&self) -> Vec<Pass> {
        let mut twiddles = self.first_twiddle;
        let pass = |(radix, span): (usize, usize)| {
            let (groups, mut butterflies) = (self.groups(radix), Vec::new());
            let registers = |group: usize| (group..radix * groups.len()).step_by(groups.len()).collect::<Vec<_>>();
            let orders: Vec<_> =
                (0..groups.len()).map(|group| Butterfly::decompose(&registers(group), &mut butterflies)).collect();
            let results = (0..radix).flat_map(|result| orders.iter().map(move |order| order[result])).collect();
            let pass = Pass { radix, span, twiddles, groups, butterflies, results, padding: self.padding(radix, span) };
            twiddles += if span > 1 { (radix - 1) * span } else { 0 };
            pass
        };
        self.spans().map(pass).collect()
    }
}

/// The declarations of `own` and `lane`: an invocation's line in the workgroup, and its place among that line's lanes.
#[derive(Template)]
#[template(path = "shared/fft.wgsl", block = "seat")]
pub(crate) struct Seat<'a> {
    pub(crate) fft: &'a WorkgroupFft,
}

/// The passes of a transform.
#[derive(Template)]
#[template(path = "shared/fft.wgsl", block = "transform")]
pub(crate) struct Transform<'a> {
    pub(crate) fft: &'a WorkgroupFft,
}

/// The exchange after a transform that gives each of the first `count` registers the point at minus its index.
#[derive(Template)]
#[template(path = "shared/fft.wgsl", block = "mirrors")]
pub(crate) struct Mirrors<'a> {
    pub(crate) fft: &'a WorkgroupFft,
    pub(crate) count: usize,
}
