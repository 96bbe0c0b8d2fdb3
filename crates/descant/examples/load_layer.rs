//! Loads a layer from safetensors, as PyTorch saves it with `safetensors.torch.save_file(model.state_dict(), path)`.

use descant::conv::ConvOptions;
use descant::{ConvLayer, TensorView};
use safetensors::Dtype;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The file of a model whose `smooth` is an `nn.Conv1d(1, 1, 3)`. A real program would call `std::fs::read`.
fn checkpoint() -> Result<Vec<u8>> {
    let (weight, bias) = ([0.25f32, 0.5, 0.25].map(f32::to_le_bytes), 10f32.to_le_bytes());
    let stored = |shape, bytes| safetensors::tensor::TensorView::new(Dtype::F32, shape, bytes);
    let tensors =
        [("smooth.weight", stored(vec![1, 1, 3], weight.as_flattened())?), ("smooth.bias", stored(vec![1], &bias)?)];
    Ok(safetensors::serialize(tensors, None)?)
}

fn main() -> Result<()> {
    let mut layer = ConvLayer::new(1, 1, &[3], &ConvOptions::new().padding(1), 0)?;
    layer.load_safetensors(&checkpoint()?, "smooth")?;
    let output = layer.forward(TensorView::new(&[1, 3], &[0.0, 4.0, 0.0])?)?;
    println!("{:?}", output.values());
    assert!(output.values().iter().zip([11.0, 12.0, 11.0]).all(|(got, want)| (got - want).abs() < 1e-4));
    Ok(())
}
