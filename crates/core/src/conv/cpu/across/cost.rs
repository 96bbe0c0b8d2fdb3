//! What a pass costs in cycles of one core. The prices are fitted like those of `costs`.

use super::kernel::tile_rows;
use super::plan::Plan;
use crate::conv::plan::Pass;

impl Plan {
    pub(super) fn cost(&self) -> f64 {
        let Self { boxes, columns, pass, .. } = self;
        let (lanes, covered, is_weights) = (columns.lanes, boxes.covered(), *pass == Pass::WeightGradient);
        let [count, sources, slices, blocks] =
            [boxes.count(), self.sources, self.slices(), columns.blocks()].map(|count| count as f64);
        let positions = boxes.sweeps.iter().map(|sweep| sweep.count as f64).product::<f64>() / count;
        let steps = sources * self.tile_taps();

        let (rows, terms) = if is_weights { (steps / slices, positions) } else { (positions, steps / slices) };
        let tile = |(_, vectors): (usize, usize)| {
            // With one vector, each multiply waits for a load.
            let (height, each) = (tile_rows(vectors, lanes) as f64, if vectors == 1 { 0.78 } else { 0.53 });
            (rows / height).ceil() * height * vectors as f64 * (each * terms + 5.0)
        };
        let multiplying = slices * columns.tiles().map(tile).sum::<f64>();

        let row_vectors = (covered[3].div_ceil(lanes) * columns.cell()) as f64;
        let staging =
            covered[..3].iter().product::<usize>() as f64 * (sources * (8.5 + 9.0 * row_vectors) + 34.0 * slices);

        let (given, run) = (positions * columns.phases as f64, boxes.run_len() as f64);
        let turned = given / run * (run / lanes as f64).ceil() * columns.phase_stride.next_multiple_of(lanes) as f64;
        let channels = (columns.channels.min(columns.targets) * columns.cell()) as f64;
        let moving = match is_weights {
            true => slices * (8.0 * turned + 9.0 * given / run * channels),
            false => 8.7 * turned + 8.0 * given * channels / lanes as f64,
        };
        let each_weight = if *pass == Pass::InputGradient { 5.0 } else { 40.0 / lanes as f64 };
        blocks * (count * (multiplying + staging + moving + 500.0) + columns.width() as f64 * steps * each_weight)
    }
}
