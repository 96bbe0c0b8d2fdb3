//! Direct kernels that between them take every branch of their templates.

use super::{Product, RowTile, TimeAxis, WeightGradient};
use crate::{Kernel, Knob, Variants};

/// The kernels of a range of layers under `variants`.
pub(crate) fn samples(variants: &Variants) -> Vec<Kernel> {
    let same = TimeAxis::same;
    let strided = |stride, taps| TimeAxis { stride, results: 224 / stride, ..same(224, taps) };
    // The last axis, then input channels, output channels and rows in a blend.
    let layers = [
        (same(256, 7), [16, 32, 1]),
        (same(256, 5), [16, 32, 2]),
        (same(256, 3), [16, 32, 2]),
        (same(64, 3), [64, 128, 1]),
        (same(173, 3), [64, 64, 0]),
        (same(4096, 33), [16, 16, 0]),
        (same(56, 1), [64, 64, 0]),
        (strided(2, 3), [64, 128, 0]),
        (strided(4, 7), [3, 64, 0]),
        (same(512, 3), [1, 16, 1]),
        (same(4096, 8), [1, 1, 0]),
        (TimeAxis { padded: true, ..same(7, 4) }, [3, 2, 0]),
    ];
    let kernels = |(time, [inputs, outputs, terms]): (TimeAxis, [usize; 3])| {
        let tile = RowTile { terms, windowed: time.padded, ..RowTile::new(time, inputs, outputs) };
        let (inputs, _) = tile.channels_and_runs(inputs, time.taps);
        let transforms = variants[Knob::Winograd] > 0 && (2..=7).contains(&time.taps) && time.stride == 1;
        let products = [false].into_iter().chain(transforms.then_some(true));
        products
            .map(move |winograd| Product::new(tile, inputs, outputs, winograd, variants))
            .flat_map(|product| [Kernel::Product(product), Kernel::PackWeights(product.layout)])
            .chain([Kernel::WeightGradient(WeightGradient::new(tile, inputs, outputs, variants))])
    };
    layers.into_iter().flat_map(kernels).collect()
}
