//! Rows of fixed-point numbers. `{:.3}` is several times slower, enough to show in the time of a whole command.

use std::io::{self, Write};

const FLUSH_BYTES: usize = 1 << 15;
/// Room for a sign, the 20 digits of a `u64`, a point and the separator.
const FIELD_BYTES: usize = 24;

pub(super) struct Table<W> {
    out: W,
    text: Vec<u8>,
}

impl<W: Write> Table<W> {
    pub(super) fn new(out: W, header: &str) -> Self {
        let mut text = Vec::with_capacity(FLUSH_BYTES + 4 * FIELD_BYTES);
        text.extend_from_slice(header.as_bytes());
        Self { out, text }
    }

    /// Adds `value` with from 1 to 9 `decimals`, and the byte that follows it.
    #[inline]
    pub(super) fn field(&mut self, value: f64, decimals: usize, separator: u8) {
        const SCALES: [f64; 10] = [1.0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9];
        let units = (value.abs() * SCALES[decimals] + 0.5) as u64;
        let mut field = [separator; FIELD_BYTES];
        let mut start = FIELD_BYTES - 1;
        let mut prepend = |byte| {
            start -= 1;
            field[start] = byte;
        };
        let mut rest = units;
        for _ in 0..decimals {
            prepend(b'0' + (rest % 10) as u8);
            rest /= 10;
        }
        prepend(b'.');
        loop {
            prepend(b'0' + (rest % 10) as u8);
            rest /= 10;
            if rest == 0 {
                break;
            }
        }
        if value < 0.0 && units > 0 {
            prepend(b'-');
        }
        self.text.extend_from_slice(&field[start..]);
    }

    /// Adds the last field of a row.
    #[inline]
    pub(super) fn end_row(&mut self, value: f64, decimals: usize) -> io::Result<()> {
        self.field(value, decimals, b'\n');
        if self.text.len() >= FLUSH_BYTES {
            self.out.write_all(&self.text)?;
            self.text.clear();
        }
        Ok(())
    }

    pub(super) fn finish(mut self) -> io::Result<()> {
        self.out.write_all(&self.text)?;
        self.out.flush()
    }
}
