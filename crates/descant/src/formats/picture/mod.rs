//! Salience with the melody over it, as a PNG.

mod axes;
mod canvas;
mod font;
mod palette;
mod plot;

use std::io::{self, Write};

use crate::{DenseSalience, Melody, Result};
use axes::Axes;
use canvas::Canvas;

/// The `max_columns` of salience to keep for [`write_png`]. Pooling may leave half of them, still one for each pixel.
pub const PNG_COLUMNS: usize = 2 * axes::PLOT_WIDTH;

/// Draws `salience` with the voiced frames of `melody` over it, on axes of seconds and note names.
pub fn write_png(mut out: impl Write, melody: &Melody, salience: &DenseSalience) -> Result<()> {
    let axes = Axes::new(melody, salience);
    let mut canvas = Canvas::new(axes::WIDTH, axes::HEIGHT);
    plot::draw_salience(&mut canvas, &axes, salience);
    plot::draw_melody(&mut canvas, &axes, melody);
    axes.draw(&mut canvas);

    // The encoder hides the kind of a write error, and callers must be able to tell a closed pipe from the rest.
    let mut bytes = Vec::new();
    encode(&mut bytes, &canvas).map_err(io::Error::from)?;
    out.write_all(&bytes)?;
    Ok(out.flush()?)
}

fn encode(out: impl Write, canvas: &Canvas) -> std::result::Result<(), png::EncodingError> {
    let mut encoder = png::Encoder::new(out, axes::WIDTH as u32, axes::HEIGHT as u32);
    encoder.set_color(png::ColorType::Indexed);
    encoder.set_palette(palette::colours());
    let mut writer = encoder.write_header()?;
    writer.write_image_data(canvas.pixels())?;
    writer.finish()
}
