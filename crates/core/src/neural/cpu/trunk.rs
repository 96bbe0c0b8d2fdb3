//! Steps the whole trunk by one frame. Its state fits the cache, and serves live use as it is.

use fearless_simd::{Level, Simd, dispatch};

use super::grid::Grid;
use super::readout::{pool, read_out};
use super::ring::Ring;
use super::series::{State, relu};
use super::spectra::Spectra;
use crate::neural::{BINS, Context, LOOK_AHEAD, Model, Plane, Row, STATE, WIDTH};

pub(in crate::neural) struct Trunk {
    spectra: Spectra,
    /// The input of each plane, and then the output of the last.
    frames: Vec<Ring>,
    /// The faster form of each plane that has one.
    grids: Vec<Option<Grid>>,
    /// The input of each plane's context.
    pooled: Vec<Ring>,
    /// How many past frames of each plane's input can affect a row.
    histories: Vec<usize>,
}

impl Trunk {
    pub(in crate::neural) fn new(model: &Model) -> Self {
        let grids: Vec<_> = model.planes().iter().map(Grid::new).collect();
        let input = |(plane, grid): (&Plane, &Option<Grid>)| {
            let ([bins, channels], shifts) = (plane.input, plane.taps.iter().map(|tap| tap.shift.unsigned_abs()));
            let (margin, reach) = match grid {
                Some(grid) => (grid.margin(), plane.residual.unwrap_or(0)),
                None => (shifts.max().unwrap_or(0) + 1, plane.reach()),
            };
            Ring::new(bins * channels, margin * channels, reach)
        };
        let pooled = |plane: &Plane| {
            Ring::new(Context::INPUTS, 0, plane.context.as_ref().map_or(0, |context| context.update.reach()))
        };
        Self {
            spectra: Spectra::new(),
            frames: model.planes().iter().zip(&grids).map(input).chain([Ring::new(BINS * WIDTH, 0, 0)]).collect(),
            pooled: model.planes().iter().map(pooled).collect(),
            histories: (0..model.planes().len()).map(|index| model.history(index)).collect(),
            grids,
        }
    }

    /// Begins a recording.
    pub(super) fn reset(&mut self) {
        self.spectra.reset();
        self.grids.iter_mut().flatten().for_each(Grid::reset);
        self.frames.iter_mut().chain(&mut self.pooled).for_each(Ring::reset);
    }

    /// Takes a frame that lies `early` frames before the first row that is wanted, and runs only what can affect that.
    pub(super) fn warm_up(&mut self, level: Level, model: &Model, samples: &[f32], early: usize) {
        let depth = self.histories.iter().take_while(|&&history| history >= early).count();
        self.run(level, model, samples, depth);
    }

    /// The row for the frame that `samples` starts with. `shares` is filled unless it is empty.
    pub(in crate::neural) fn step(&mut self, level: Level, model: &Model, samples: &[f32], shares: &mut [f32]) -> Row {
        let (state, mut all) = (self.run(level, model, samples, model.planes().len()), [0.0; BINS]);
        let last = self.frames[model.planes().len()].past(0, 0).expect("the last plane has run");
        let row = dispatch!(level, simd => read_out(simd, model.logit(), last, &mut all));
        shares.copy_from_slice(&all[..shares.len()]);
        Row {
            state,
            level: self.spectra.level(LOOK_AHEAD),
            strength: self.spectra.strength(row.top_bin as usize),
            ..row
        }
    }

    /// Runs the first `depth` planes, and returns the state of their last context.
    fn run(&mut self, level: Level, model: &Model, samples: &[f32], depth: usize) -> State {
        dispatch!(level, simd => self.spectra.step(simd, model.front_end(), samples, self.frames[0].next()));
        let mut state = [0.0; STATE];
        for (index, plane) in model.planes()[..depth].iter().enumerate() {
            let [input, output] = self.frames.get_disjoint_mut([index, index + 1]).expect("a ring follows each plane");
            let bias = plane.context.as_ref().map_or([0.0; STATE], |context| {
                dispatch!(level, simd => summarise(simd, context, input, &mut self.pooled[index], &mut state))
            });
            match &mut self.grids[index] {
                Some(grid) => dispatch!(level, simd => grid.run(simd, plane, input, &bias, output.next())),
                None => dispatch!(level, simd => super::plane::run(simd, plane, input, &bias, output.next())),
            }
        }
        state
    }
}

/// Updates `state`, and returns the bias that follows from it.
#[inline(always)]
fn summarise<S: Simd>(simd: S, context: &Context, input: &Ring, pooled: &mut Ring, state: &mut State) -> State {
    let newest = pooled.next();
    pool(simd, input.past(0, 0).expect("the plane before has run"), newest);
    newest[WIDTH..].copy_from_slice(state);
    *state = relu(context.update.apply(simd, |lag| pooled.past(lag as usize, 0)));
    context.bias.apply(simd, |_| Some(&state[..]))
}
