//! Groups any list of layers into as few kernels as registers allow, and lays out each kernel's table.

use descant_core::neural::{BINS, Plane, Tap};
use descant_shaders::{NeuralLayer, NeuralPlanes, Variants};

use crate::params::{Params, params};

/// Neighbouring layers that one kernel computes.
pub(super) struct Fused<'a> {
    pub(super) planes: &'a [Plane],
    pub(super) kernel: NeuralPlanes,
    /// The frames from one of a workgroup's frames to the next. Every lag of the later layers is a multiple of it.
    pub(super) step: usize,
}

/// Fuses `planes` greedily. A layer with a context starts a kernel, as it needs all the bins of earlier frames.
pub(super) fn fuse<'a>(mut planes: &'a [Plane], variants: &Variants) -> Vec<Fused<'a>> {
    let mut groups = Vec::new();
    while let [first, later @ ..] = planes {
        let mut kernel = NeuralPlanes::new(shape(first, 1), first.context.is_some(), BINS, variants);
        let mut step = 1;
        for plane in later.iter().take_while(|plane| plane.context.is_none()) {
            let own_step = plane.taps.iter().map(|tap| tap.lag).chain(plane.residual).fold(0, common_divisor);
            if !kernel.push(shape(plane, own_step.max(1))) {
                break;
            }
            step = step.max(own_step);
        }
        let (own, rest) = planes.split_at(kernel.layers().len());
        kernel.pooled = rest.first().is_some_and(|next| next.context.is_some());
        groups.push(Fused { planes: own, kernel, step });
        planes = rest;
    }
    groups
}

fn common_divisor(a: usize, b: usize) -> usize {
    if b == 0 { a } else { common_divisor(b, a % b) }
}

fn shape(plane: &Plane, step: usize) -> NeuralLayer {
    let ([input_bins, inputs], [bins, outputs]) = (plane.input, plane.output);
    let blended = plane.taps.iter().any(|tap| tap.share != 0.0);
    let residual = plane.residual.map(|lag| lag / step);
    NeuralLayer { input_bins, inputs, bins, outputs, blended, residual, reach: plane.reach() / step }
}

impl Fused<'_> {
    /// The parameters and the table of `neural/planes.wgsl`.
    pub(super) fn constants(&self) -> (Params, Vec<f32>) {
        let mut params = params!(step = self.step, residual_lag = self.planes[0].residual.unwrap_or(0));
        let mut rows: Vec<Vec<f32>> = Vec::new();
        for (index, (plane, layer)) in self.planes.iter().zip(self.kernel.layers()).enumerate() {
            // A later layer lists each shift once, and has weights for every step back at that shift.
            let listed = |tap: &Tap| Tap { lag: if index == 0 { tap.lag } else { 0 }, ..*tap };
            let mut taps = Vec::new();
            for tap in plane.taps.iter().map(listed) {
                if !taps.contains(&tap) {
                    taps.push(tap);
                }
            }
            let first_tap = rows.len();
            rows.extend(taps.iter().map(|tap| vec![tap.lag as f32, tap.shift as f32, tap.share]));

            let weights = rows.len();
            rows.resize(weights + taps.len() * (layer.reach + 1) * layer.inputs, vec![0.0; layer.outputs]);
            for (tap, slice) in plane.taps.iter().zip(plane.weights.chunks(layer.inputs * layer.outputs)) {
                let entry = taps.iter().position(|entry| *entry == listed(tap)).expect("every tap is listed");
                let steps_back = (tap.lag - listed(tap).lag) / self.step;
                let first_row = weights + (entry * (layer.reach + 1) + steps_back) * layer.inputs;
                for (sum, weight) in rows[first_row..].iter_mut().flatten().zip(slice) {
                    *sum += weight;
                }
            }
            let own =
                params!(taps = first_tap, weights, bias = rows.len(), bias_stride = plane.bias.len() > layer.outputs);
            params.nest("", own, index);
            rows.extend(plane.bias.chunks(layer.outputs).map(<[f32]>::to_vec));
        }
        rows.iter_mut().for_each(|row| row.resize(self.kernel.row_len(), 0.0));
        (params, rows.concat())
    }

    /// The floats of one frame that the kernel reads and that it writes.
    pub(super) fn frame_floats(&self) -> [usize; 2] {
        let [first, last] = [0, self.planes.len() - 1].map(|index| &self.planes[index]);
        [first.input, last.output].map(|[bins, channels]| bins * channels.next_multiple_of(4))
    }
}
