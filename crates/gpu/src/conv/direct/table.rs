//! The source rows that each target row reads, as lists on the device.

use descant_core::conv::plan::{Gather, RowMap};
use descant_shaders::RowTile;

use crate::{Context, Result};

/// Lists of blends: one for each target row in a product, and one for each slot in a weight gradient.
pub(super) struct Table {
    pub(super) buffer: wgpu::Buffer,
    /// The most rows in a blend.
    pub(super) terms: usize,
    pub(super) longest: usize,
    pub(super) mean_len: f64,
}

impl Table {
    /// The table of `gather`, unless the kernels should compute its rows. A workgroup takes `segments` at once.
    pub(super) fn of(context: &Context, gather: &Gather, segments: usize, by_slot: bool) -> Result<Option<Self>> {
        let listed = matches!(gather.rows, RowMap::Table(_)) || repays_listing(context, gather, segments);
        listed.then(|| Self::new(context, &gather.rows, by_slot)).transpose()
    }

    fn new(context: &Context, map: &RowMap, by_slot: bool) -> Result<Self> {
        let (rows, slots) = (map.rows()[1], map.slots());
        let (mut lists, mut terms, mut spare) = (vec![Vec::new(); if by_slot { slots } else { rows }], 1, None);
        for (row, slot) in (0..rows).flat_map(|row| (0..slots).map(move |slot| (row, slot))) {
            let (list, key) = if by_slot { (slot, row) } else { (row, slot) };
            let anchors = map.terms(row, slot, &mut spare).chunk_by(|a, b| a.anchor == b.anchor);
            for blend in anchors.flat_map(|terms| terms.chunks(2)) {
                let (first, second) = (blend[0], blend.get(1));
                let (other_row, other_weight) = second.map_or((first.row, 0.0), |term| (term.row, term.weight));
                lists[list].push([
                    key as u32,
                    first.row,
                    other_row,
                    first.weight.to_bits(),
                    f32::to_bits(other_weight),
                    first.anchor,
                ]);
                terms = terms.max(blend.len());
            }
        }
        let (longest, total) =
            (lists.iter().map(Vec::len).max().unwrap_or(0), lists.iter().map(Vec::len).sum::<usize>());
        Ok(Self { buffer: context.lists(&lists)?, terms, longest, mean_len: total as f64 / lists.len() as f64 })
    }
}

/// Whether regular rows should be listed. In the input gradient of a stride before time, most slots of a row read
/// nothing. A list skips those, but keeps each workgroup to one row, which a short row leaves partly idle.
fn repays_listing(context: &Context, gather: &Gather, workgroup_segments: usize) -> bool {
    const MAX_ENTRIES: usize = 1 << 18;
    let segments = gather.batch * gather.time.count.div_ceil(RowTile::SEGMENT);
    let listed = gather.rows.density() * segments.next_multiple_of(workgroup_segments) as f64;
    let entries = gather.rows.rows()[1].saturating_mul(gather.rows.slots());
    listed < 0.8 * segments as f64 && entries <= MAX_ENTRIES.min(context.binding_floats() / 8)
}
