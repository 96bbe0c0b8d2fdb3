//! The transforms between an operand's tiles and their spectra in scratch memory.

use std::ops::Range;

use descant_core::conv::PaddingMode;
use descant_core::conv::plan::{Operand, Spectral};
use descant_shaders::Access;

use super::schedule::{Leg, occupied, outermost_axis, trips};
use crate::fft::passes::{Ends, Finish, Passes, Port, Reach};
use crate::params::{Params, params};
use crate::tensor::View;
use crate::work::Builder;
use crate::{Context, Result};

/// Some groups, rows and columns of an operand's tiles.
pub(super) type Area<'a> = [&'a Range<usize>; 3];

/// The tiles in `area`.
pub(super) fn count(area: Area) -> usize {
    area.iter().map(|range| range.len()).product()
}

/// How a pass reads or writes `operand`.
pub(super) fn access(operand: &Operand) -> Access {
    let time = operand.maps[2];
    if time.spread == 1 && !time.flipped && time.mode == PaddingMode::Zeros {
        Access::PlainTiles
    } else {
        Access::Tiles
    }
}

/// The tiles of `operand` in `area`, which lie in `view`.
pub(super) fn port<'a>(operand: &Operand, view: View<'a>, [groups, rows, columns]: Area) -> Port<'a> {
    let mut params = params!(group_stride = operand.group_stride);
    for (number, index) in operand.indices.iter().enumerate() {
        params.nest("", params!(count = index.count, tiles = index.tiles, stride = index.stride), number);
    }
    for (axis, map) in operand.maps.iter().enumerate() {
        let fields = params!(
            start = map.start,
            hop = map.hop,
            extent = map.extent,
            spread = map.spread,
            len = map.len,
            flipped = map.flipped,
            mode = map.mode
        );
        params.nest("", fields, axis);
    }
    Port { view, reach: Reach::Within(operand.reach(groups, [rows, columns])), params }
}

/// The fields that number the lines of `operand` in `area`.
pub(super) fn numbering(plan: &Spectral, operand: &Operand, [groups, rows, columns]: Area) -> Params {
    let ([outer, middle], inner_axis) = (occupied(plan, operand), outermost_axis(plan).unwrap_or(1));
    params!(
        fold = plan.sizes[2],
        inner_axis,
        middle_places = if inner_axis == 0 { middle.len() } else { 1 },
        first_place0 = outer.start,
        first_place1 = middle.start,
        tiles1 = plan.tiles[1],
        tiles2 = plan.tiles[2],
        first_group = groups.start,
        first_row = rows.start,
        rows = rows.len(),
        first_column = columns.start,
        columns = columns.len()
    )
}

/// An operand's legs, with their tables on the device.
pub(super) struct Transform {
    operand: Operand,
    pub(super) legs: Vec<Leg>,
    passes: Vec<Passes>,
}

impl Transform {
    /// For a source of `plan`, or with `inverse` for its target.
    pub(super) fn new(
        context: &Context,
        plan: &Spectral,
        operand: Operand,
        legs: Vec<Leg>,
        inverse: bool,
    ) -> Result<Self> {
        let twists: Vec<_> = plan.twists().collect();
        let plain = Ends::new(Access::Complex, Access::Complex);
        let along_time = match inverse {
            false => Ends { load: access(&operand), load_factors: &twists, ..plain },
            true => Ends { store: access(&operand), store_factors: &twists, ..plain },
        };
        let passes = legs.iter().zip([along_time, plain, plain]);
        let passes =
            passes.map(|(leg, ends)| Passes::new(context, leg.size, leg.inner, ends)).collect::<Result<_>>()?;
        Ok(Self { operand, legs, passes })
    }

    /// Leaves the transforms of the tiles of `source` in `buffers[0]`. Earlier passes use both buffers in turn.
    pub(super) fn forward(&self, builder: &mut Builder, plan: &Spectral, source: View, area: Area, buffers: [View; 2]) {
        let stops: Vec<View> = (0..trips(&self.legs)).rev().map(|later| buffers[later % 2]).collect();
        let mut done = 0;
        for (leg, passes) in self.legs.iter().zip(&self.passes) {
            let read = match done {
                0 => (port(&self.operand, source, area), numbering(plan, &self.operand, area)),
                _ => (Port::complex(stops[done - 1], leg.places.clone(), leg.inner, 1.0), Params::default()),
            };
            let written = Port::complex(stops[done + passes.len() - 1], 0..leg.size, leg.inner, 1.0);
            passes.emit(builder, count(area) * leg.outer, read, &stops[done..], (written, Finish::default()));
            done += passes.len();
        }
    }

    /// Transforms the spectra of `tiles` tiles from `buffers[0]` into the target. An inverse is a forward transform
    /// between two conjugations, and a `sign` of -1 does the first, unless the spectra are conjugated already.
    pub(super) fn inverse(
        &self,
        builder: &mut Builder,
        tiles: usize,
        buffers: [View; 2],
        sign: f32,
        target: (Port, Finish),
    ) {
        let stops: Vec<View> = (0..trips(&self.legs)).map(|stop| buffers[stop % 2]).collect();
        let mut done = 0;
        for (leg, passes) in self.legs.iter().zip(&self.passes).rev() {
            let read = Port::complex(stops[done], 0..leg.size, leg.inner, if done == 0 { sign } else { 1.0 });
            let written = match stops.get(done + passes.len()) {
                Some(&stop) => (Port::complex(stop, leg.places.clone(), leg.inner, 1.0), Finish::default()),
                None => target.clone(),
            };
            passes.emit(builder, tiles * leg.outer, (read, Params::default()), &stops[done + 1..], written);
            done += passes.len();
        }
    }
}
