//! A transform of any length along one axis: directly if it has no prime factor above 7, and else by Bluestein's algorithm.

use descant_core::fft::Chirp;
use descant_core::tensor::element_count;
use descant_shaders::{Access, Middle, WorkgroupFft};

use super::passes::{Ends, Finish, Passes, Port, Reach};
use crate::params::{Params, params};
use crate::tensor::View;
use crate::work::Builder;
use crate::{Context, Result};

/// How the values on one side of a transform lie in memory.
pub(crate) struct Side {
    pub(crate) access: Access,
    /// The points that are stored.
    pub(crate) count: usize,
    /// The steps of the outer index, the point and the inner index, in values.
    pub(crate) strides: [usize; 3],
    /// What each point is multiplied by, if not empty.
    pub(crate) window: Vec<f32>,
    /// How far before the signal its first frame starts.
    pub(crate) padding: usize,
}

impl Side {
    /// Row-major `[outer, count, inner]`.
    pub(crate) fn dense(access: Access, count: usize, inner: usize) -> Self {
        Self { access, count, strides: [count * inner, inner, 1], window: Vec::new(), padding: 0 }
    }

    /// Its slabs in `view` from slab `start` on.
    fn port<'a>(&self, view: View<'a>, start: usize, len: usize, sign: f32) -> Port<'a> {
        let [outer, step, inner] = self.strides;
        let slab = self.access.floats() * outer;
        let count = if self.access == Access::Hermitian { len } else { self.count };
        Port {
            view: view.skip(start * slab),
            reach: Reach::Slabs(slab),
            params: params!(outer, step, inner, count, sign),
        }
    }

    /// The window times `chirp`, either of which may be empty.
    fn factors(&self, chirp: &[[f32; 2]]) -> Vec<[f32; 2]> {
        let factor = |point: usize| {
            chirp.get(point).unwrap_or(&[1.0, 0.0]).map(|part| part * self.window.get(point).unwrap_or(&1.0))
        };
        (0..chirp.len().max(self.window.len())).map(factor).collect()
    }
}

/// The transform along the middle axis of `[outer, len, inner]`.
pub(crate) struct Axis {
    shape: [usize; 3],
    load: Side,
    store: Side,
    inverse: bool,
    /// One chain, or the two of a convolution with a chirp.
    chains: Vec<Passes>,
    /// The length of their transforms.
    size: usize,
}

impl Axis {
    pub(crate) fn new(context: &Context, shape: [usize; 3], load: Side, store: Side, inverse: bool) -> Result<Self> {
        let [_, len, inner] = shape;
        if WorkgroupFft::factors(len).is_some() {
            let paired = matches!(load.access, Access::Real | Access::Frames)
                && len.is_multiple_of(2)
                && len <= 2 * WorkgroupFft::MAX_SIZE;
            let ends = Ends {
                load_factors: &load.factors(&[]),
                store_factors: &store.factors(&[]),
                middle: if paired { Middle::Unpair } else { Middle::Plain },
                ..Ends::new(load.access, store.access)
            };
            return Ok(Self {
                chains: vec![Passes::new(context, len, inner, ends)?],
                shape,
                load,
                store,
                inverse,
                size: len,
            });
        }
        let Chirp { size, factors, spectrum, .. } = Chirp::new(len);
        // The second chain inverts by conjugating before and after, so its factors are conjugated too.
        let conjugates: Vec<_> = factors.iter().map(|&[re, im]| [re, -im]).collect();
        let first = Ends {
            load_factors: &load.factors(&factors),
            store_factors: &spectrum,
            ..Ends::new(load.access, Access::Complex)
        };
        let second = Ends { store_factors: &store.factors(&conjugates), ..Ends::new(Access::Complex, store.access) };
        let chains = vec![Passes::new(context, size, inner, first)?, Passes::new(context, size, inner, second)?];
        Ok(Self { shape, load, store, inverse, chains, size })
    }

    pub(crate) fn emit(&self, builder: &mut Builder, source: View, result: View) -> Result<()> {
        self.emit_slabs(builder, self.shape[0], source, result)
    }

    /// The same for another number of outer slabs.
    pub(crate) fn emit_slabs(&self, builder: &mut Builder, outer: usize, source: View, result: View) -> Result<()> {
        // Long work goes through its buffers a part at a time.
        const BUFFER_FLOATS: usize = 1 << 24;
        let [_, len, inner] = self.shape;
        let stops = self.chains.iter().map(Passes::len).sum::<usize>() - 1;
        let slab = element_count("the scratch memory of an FFT", &[self.size, inner, 2])?;
        let slabs = if stops == 0 { outer } else { (BUFFER_FLOATS / slab).clamp(1, outer) };
        let buffers = (0..stops.min(2)).map(|_| builder.scratch(slabs * slab)).collect::<Result<Vec<_>>>()?;
        let between: Vec<View> = (0..stops).map(|stop| buffers[stop % 2].view()).collect();

        let (sign, scale) = if self.inverse { (-1.0, 1.0 / len as f32) } else { (1.0, 1.0) };
        for start in (0..outer).step_by(slabs) {
            let port = |side: &Side, view, sign| side.port(view, start, len, sign);
            let (count, source) =
                (slabs.min(outer - start), (port(&self.load, source, sign), params!(padding = self.load.padding)));
            let finish = Finish { params: params!(scale), ..Finish::default() };
            if let [first, second] = &self.chains[..] {
                let middle = |sign| Port::complex(between[first.len() - 1], 0..self.size, inner, sign);
                first.emit(builder, count, source, &between, (middle(-1.0), Finish::default()));
                second.emit(
                    builder,
                    count,
                    (middle(1.0), Params::default()),
                    &between[first.len()..],
                    (port(&self.store, result, -sign), finish),
                );
            } else {
                self.chains[0].emit(builder, count, source, &between, (port(&self.store, result, sign), finish));
            }
        }
        Ok(())
    }
}
