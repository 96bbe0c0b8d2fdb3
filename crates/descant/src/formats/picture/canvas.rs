//! Rectangles and text on a grid of palette indices.

use std::ops::Range;

use super::{font, palette};

/// Pixels to a dot of the font.
const DOT: usize = 2;
const LETTER_WIDTH: usize = (font::COLUMNS + 1) * DOT;

pub(super) struct Canvas {
    width: usize,
    pixels: Vec<u8>,
}

impl Canvas {
    pub(super) fn new(width: usize, height: usize) -> Self {
        Self { width, pixels: vec![palette::PAPER; width * height] }
    }

    pub(super) fn pixels(&self) -> &[u8] {
        &self.pixels
    }

    pub(super) fn set(&mut self, x: usize, y: usize, colour: u8) {
        self.pixels[y * self.width + x] = colour;
    }

    /// Fills as much of a rectangle as lies on the canvas.
    pub(super) fn fill(&mut self, xs: Range<usize>, ys: Range<usize>, colour: u8) {
        for row in self.pixels.chunks_exact_mut(self.width).take(ys.end).skip(ys.start) {
            row.iter_mut().take(xs.end).skip(xs.start).for_each(|pixel| *pixel = colour);
        }
    }

    /// Writes `text` from `left`, centred on the row `middle`.
    pub(super) fn text(&mut self, text: &str, left: usize, middle: usize) {
        let top = middle - font::ROWS * DOT / 2;
        for (index, character) in text.chars().enumerate() {
            for (column, row) in font::dots(character) {
                let (x, y) = (left + index * LETTER_WIDTH + column * DOT, top + row * DOT);
                self.fill(x..x + DOT, y..y + DOT, palette::INK);
            }
        }
    }
}

pub(super) fn text_width(text: &str) -> usize {
    (text.len() * LETTER_WIDTH).saturating_sub(DOT)
}
