//! A convolution on slices: the differences between neighbouring samples.

use descant::conv::{ConvOptions, Padding};
use descant::{TensorView, conv1d};

fn main() -> descant::Result<()> {
    let signal = TensorView::new(&[1, 5], &[1.0, 4.0, 9.0, 16.0, 25.0])?; // [channels, samples]
    let kernel = TensorView::new(&[1, 1, 2], &[-1.0, 1.0])?; // [out, in, taps]
    let differences = conv1d(signal, kernel, None, &ConvOptions::new().padding(Padding::Causal))?;
    println!("{:?}", differences.values());
    assert_eq!(differences.values(), [1.0, 3.0, 5.0, 7.0, 9.0]);
    Ok(())
}
