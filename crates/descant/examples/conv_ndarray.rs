//! A convolution on ndarray views: the slope of each colour in an image that is stored with its channels last.

use descant::conv::ConvOptions;
use descant::{IntoArray, conv2d};
use ndarray::{Array3, array};

fn main() -> descant::Result<()> {
    let image = Array3::from_shape_fn((4, 6, 3), |(row, column, colour)| (row + column * colour) as f32);
    let slope = array![[-0.5, 0.0, 0.5]];
    let (channels_first, for_each_colour) = (image.view().permuted_axes([2, 0, 1]), slope.broadcast((3, 1, 1, 3)));
    let kernel = for_each_colour.expect("the last axes match");
    let slopes: Array3<f32> = conv2d(channels_first, kernel, None, &ConvOptions::new().groups(3))?.into_array()?;
    println!("{slopes:.1}");
    assert!(slopes.indexed_iter().all(|((colour, _, _), slope)| (slope - colour as f32).abs() < 1e-4));
    Ok(())
}
