//! A stereo reverb with a tail of one second, block by block as an audio callback would run it.

use descant::Tensor;
use descant::convolver::{ConvolverSpec, CpuConvolver};

const RATE: usize = 48_000;
const BLOCK: usize = 128;

/// Noise that dies away by 60 dB.
fn room(seed: u64) -> descant::Result<Vec<f32>> {
    let noise = Tensor::uniform(&[RATE], 0.1, seed)?;
    Ok(noise.values().iter().enumerate().map(|(at, value)| value * 1e-3f32.powf(at as f32 / RATE as f32)).collect())
}

fn main() -> descant::Result<()> {
    let rooms = [room(1)?, room(2)?];
    let mut reverb = CpuConvolver::new(ConvolverSpec::new(&[&rooms[0], &rooms[1]], 2)?)?;

    // A click, then enough silence for its tail.
    let mut dry = vec![0.0; 1 + reverb.tail_len()];
    dry[0] = 1.0;
    let (mut left, mut right) = (vec![0.0; dry.len()], vec![0.0; dry.len()]);
    for ((block, left), right) in dry.chunks(BLOCK).zip(left.chunks_mut(BLOCK)).zip(right.chunks_mut(BLOCK)) {
        reverb.process(&[block, block], &mut [left, right])?;
    }

    // The answer to a click is the room itself.
    let errors = left.iter().chain(&right).zip(rooms.iter().flatten()).map(|(got, want)| (got - want).abs());
    let worst = errors.fold(0.0, f32::max);
    println!("latency {} samples, tail {} samples, largest error {worst:.1e}", reverb.latency(), reverb.tail_len());
    assert!(worst < 1e-6);
    Ok(())
}
