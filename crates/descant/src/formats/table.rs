//! Rows of fixed-point numbers. `{:.3}` is several times slower, enough to show in the time of a whole command.

use std::io::{self, Write};

use rayon::prelude::*;

const TASK_ROWS: usize = 1024;
/// Rows that are held as text at once.
const BLOCK_ROWS: usize = 32 * TASK_ROWS;
/// Room for a sign, the 20 digits of a `u64`, a point and the separator.
const FIELD_BYTES: usize = 24;

/// Writes `header`, then a row for each item. `row` is given the item's index, and runs on all threads.
pub(super) fn write_rows<T: Sync>(
    mut out: impl Write,
    header: &str,
    items: &[T],
    row: impl Fn(&mut Table, usize, &T) + Sync,
) -> io::Result<()> {
    out.write_all(header.as_bytes())?;
    for (block, items) in items.chunks(BLOCK_ROWS).enumerate() {
        let format = |(task, items): (usize, &[T])| {
            let mut table = Table { text: Vec::with_capacity(items.len() * FIELD_BYTES) };
            (block * BLOCK_ROWS + task * TASK_ROWS..).zip(items).for_each(|(index, item)| row(&mut table, index, item));
            table.text
        };
        let texts: Vec<Vec<u8>> = items.par_chunks(TASK_ROWS).enumerate().map(format).collect();
        texts.iter().try_for_each(|text| out.write_all(text))?;
    }
    out.flush()
}

pub(super) struct Table {
    text: Vec<u8>,
}

impl Table {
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
}
