//! How the positions of a pass are cut into boxes. The four axes are the batch and three of space.

use std::array::from_fn;
use std::ops::Range;

use super::sweep::Sweep;

#[derive(Clone, Copy)]
pub(super) struct Boxes {
    pub(super) sweeps: [Sweep; 4],
    /// The positions of a whole box along each axis.
    pub(super) extents: [usize; 4],
}

/// The positions of one box along each axis.
pub(super) type Region = [Range<usize>; 4];

/// Places that follow each other both in a box and in one channel of the target.
#[derive(Clone, Copy)]
pub(super) struct Run {
    pub(super) in_box: usize,
    pub(super) item: usize,
    pub(super) in_plane: usize,
    pub(super) len: usize,
}

impl Boxes {
    /// Starting a row costs about as much as copying this many places.
    const ROW_COST: usize = 32;

    /// Halves the axis that adds the least copying, until a box has few enough positions and reads few enough places.
    /// `widening` is the target channels for each source channel.
    pub(super) fn new(sweeps: [Sweep; 4], widening: f64, most_positions: usize, most_places: usize) -> Option<Self> {
        let mut boxes = Self { sweeps, extents: sweeps.map(|sweep| sweep.count) };
        let places = |boxes: &Self| boxes.covered().into_iter().fold(1, usize::saturating_mul);
        while boxes.positions() > most_positions || places(&boxes) > most_places {
            let halved = (0..4).filter(|&axis| boxes.extents[axis] > 1).map(|axis| {
                let mut half = boxes;
                half.extents[axis] = half.extents[axis].div_ceil(2);
                half
            });
            boxes = halved.min_by(|a, b| a.copying(widening).total_cmp(&b.copying(widening)))?;
        }
        Some(boxes)
    }

    fn copying(&self, widening: f64) -> f64 {
        let mut covered = self.covered();
        covered[3] += Self::ROW_COST;
        let along = |axis: usize| {
            let (Sweep { count, stride, .. }, extent) = (self.sweeps[axis], self.extents[axis]);
            let (boxes, unused) = (count.div_ceil(extent), count.next_multiple_of(extent) - count);
            boxes as f64 * covered[axis] as f64 - unused as f64 * stride as f64
        };
        let places: f64 = self.sweeps.iter().map(|sweep| sweep.target_len as f64).product();
        (0..4).map(along).product::<f64>() + widening * Self::ROW_COST as f64 * places / self.run_len() as f64
    }

    /// The length of a whole box's [runs](Self::runs).
    pub(super) fn run_len(&self) -> usize {
        let given = self.given();
        let outermost = (2..4).rfind(|&axis| given[axis] != self.sweeps[axis].target_len).unwrap_or(1);
        given[outermost..].iter().copied().fold(1, usize::saturating_mul)
    }

    pub(super) fn count(&self) -> usize {
        (0..4).map(|axis| self.sweeps[axis].count.div_ceil(self.extents[axis])).product()
    }

    /// The positions of a whole box.
    pub(super) fn positions(&self) -> usize {
        self.extents.into_iter().fold(1, usize::saturating_mul)
    }

    /// The places that a whole box reads along each axis.
    pub(super) fn covered(&self) -> [usize; 4] {
        from_fn(|axis| self.sweeps[axis].covers(self.extents[axis]))
    }

    /// The places that a whole box gives along each axis.
    pub(super) fn given(&self) -> [usize; 4] {
        from_fn(|axis| self.extents[axis] * self.sweeps[axis].phases)
    }

    pub(super) fn region(&self, number: usize) -> Region {
        let mut rest = number;
        let mut region = [3, 2, 1, 0].map(|axis| {
            let (count, extent) = (self.sweeps[axis].count, self.extents[axis]);
            let first = rest % count.div_ceil(extent) * extent;
            rest /= count.div_ceil(extent);
            first..count.min(first + extent)
        });
        region.reverse();
        region
    }

    /// How many of a whole box's positions must be computed to reach the last of `region`.
    pub(super) fn used(&self, region: &Region) -> usize {
        flatten(from_fn(|axis| region[axis].len() - 1), self.extents) + 1
    }

    /// The places of the target that `region` gives.
    #[inline(always)]
    pub(super) fn runs(&self, region: &Region) -> impl Iterator<Item = Run> {
        let (mut given, mut lens) = (self.given(), self.sweeps.map(|sweep| sweep.target_len));
        // Along each axis: the first place in the box, the first in the target, and how many there are.
        let mut spans: [[usize; 3]; 4] = from_fn(|axis| {
            let (Sweep { phases, lead, target_len, .. }, range) = (self.sweeps[axis], &region[axis]);
            let skipped = lead.saturating_sub(range.start * phases);
            let first = range.start * phases + skipped - lead;
            [skipped, first, target_len.min(range.end * phases - lead) - first]
        });
        for axis in [2, 1] {
            let len = lens[3];
            if (spans[3][2], given[3]) != (len, len) {
                break;
            }
            (spans[3], given[3], lens[3]) = (spans[axis].map(|rows| rows * len), given[axis] * len, lens[axis] * len);
            (spans[axis], given[axis], lens[axis]) = ([0, 0, 1], 1, 1);
        }
        indices([spans[0][2], spans[1][2], spans[2][2], 1]).map(move |index| {
            let mut place = from_fn(|axis| spans[axis][1] + index[axis]);
            let item = std::mem::take(&mut place[0]);
            let in_box = flatten(from_fn(|axis| spans[axis][0] + index[axis]), given);
            Run { in_box, item, in_plane: flatten(place, lens), len: spans[3][2] }
        })
    }
}

/// The number of `index` in a row-major array of `sizes`.
#[inline(always)]
pub(super) fn flatten(index: [usize; 4], sizes: [usize; 4]) -> usize {
    (0..4).fold(0, |flat, axis| flat * sizes[axis] + index[axis])
}

/// Every index of an array of `sizes`, in row-major order.
#[inline(always)]
pub(super) fn indices(sizes: [usize; 4]) -> impl Iterator<Item = [usize; 4]> {
    let mut next = [0; 4];
    (0..sizes.iter().product()).map(move |_| {
        let index = next;
        for axis in (0..4).rev() {
            next[axis] += 1;
            if next[axis] < sizes[axis] {
                break;
            }
            next[axis] = 0;
        }
        index
    })
}
