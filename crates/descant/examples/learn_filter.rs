//! Learns an unknown filter by gradient descent, from what it does to noise.

use descant::conv::{ConvOptions, Padding};
use descant::{ConvLayer, Tensor, TensorView, conv1d};

fn main() -> descant::Result<()> {
    let unknown = [0.1, -0.3, 0.0, 0.6, 1.0];
    let options = ConvOptions::new().padding(Padding::Causal);
    let noise = Tensor::uniform(&[4, 1, 512], 1.0, 1)?;
    let target = conv1d(&noise, TensorView::new(&[1, 1, 5], &unknown)?, None, &options)?;

    let mut layer = ConvLayer::new(1, 1, &[5], &options, 2)?.without_bias();
    let count = target.values().len() as f32;
    for step in 0..30 {
        let mut error = layer.forward(&noise)?;
        error.values_mut().iter_mut().zip(target.values()).for_each(|(got, want)| *got -= want);
        if step % 5 == 0 {
            println!("step {step:2}: loss {:.2e}", error.values().iter().map(|each| each * each).sum::<f32>() / count);
        }
        // The error is the gradient of half the sum of its squares.
        let gradients = layer.backward(&noise, &error)?;
        layer.step(&gradients.parameters, 1.0 / count)?;
    }

    let learnt = layer.parameters().weight.values();
    println!("learnt {learnt:.3?}");
    assert!(learnt.iter().zip(unknown).all(|(got, want)| (got - want).abs() < 1e-3));
    Ok(())
}
