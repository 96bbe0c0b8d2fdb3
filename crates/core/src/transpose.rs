//! Turning strided columns into contiguous lines, and back.

/// How many lines to move together: enough to use whole cache lines on the strided side.
pub(crate) const BLOCK: usize = 16;

/// Copies a matrix of `[rows, columns]` so that its columns become rows. Each side has its own distance between rows.
pub(crate) fn transpose<T: Copy>(
    (source, source_stride): (&[T], usize),
    (target, target_stride): (&mut [T], usize),
    [rows, columns]: [usize; 2],
) {
    // Eight rows at a stride of a power of two still fit one set of the cache.
    const TILE: usize = 8;
    let tiled = rows / TILE * TILE;
    for first in (0..tiled).step_by(TILE) {
        let tile: [&[T]; TILE] = std::array::from_fn(|row| &source[(first + row) * source_stride..][..columns]);
        for column in 0..columns {
            target[column * target_stride + first..][..TILE].copy_from_slice(&tile.map(|row| row[column]));
        }
    }
    for row in tiled..rows {
        for (column, &value) in source[row * source_stride..][..columns].iter().enumerate() {
            target[column * target_stride + row] = value;
        }
    }
}
