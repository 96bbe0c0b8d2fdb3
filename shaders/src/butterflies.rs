//! A short DFT that one invocation does in its registers, as straight-line steps for `wgsl/shared/fft.wgsl`.

use crate::WorkgroupFft;

/// A DFT of prime length, in place, and the rotations that follow it.
pub(crate) struct Butterfly {
    pub(crate) registers: Vec<usize>,
    /// The registers that are then rotated, each with its new value in WGSL.
    pub(crate) rotations: Vec<(usize, String)>,
}

impl Butterfly {
    /// Appends the steps of a DFT of `registers`, by decimation in frequency. Returns the register of each result.
    pub(crate) fn decompose(registers: &[usize], steps: &mut Vec<Self>) -> Vec<usize> {
        let len = registers.len();
        let Some(prime) = (2..=len).find(|&factor| len.is_multiple_of(factor)) else { return registers.to_vec() };
        let rest = len / prime;
        for first in 0..rest {
            let registers: Vec<usize> = registers[first..].iter().copied().step_by(rest).collect();
            let rotated = registers.iter().enumerate().filter(|(result, _)| result * first > 0);
            let rotations = rotated.map(|(result, &register)| (register, rotated_by(register, result * first, len)));
            steps.push(Self { rotations: rotations.collect(), registers });
        }
        let parts: Vec<_> = registers.chunks(rest).map(|part| Self::decompose(part, steps)).collect();
        (0..len).map(|result| parts[result % prime][result / prime]).collect()
    }

    /// The registers after the first, in pairs that share their cosines and negate their sines.
    pub(crate) fn pairs(&self) -> Vec<[usize; 2]> {
        let len = self.registers.len();
        (1..=len / 2).map(|index| [self.registers[index], self.registers[len - index]]).collect()
    }

    /// The cosine and sine by which each of the [`pairs`](Self::pairs) enters a result.
    pub(crate) fn factors(&self, result: &usize) -> Vec<[String; 2]> {
        let len = self.registers.len();
        let factors = (1..=len / 2).map(|input| WorkgroupFft::root(input * result, len));
        factors.map(|[cos, sin]| [cos, -sin].map(|value| format!("{value:?}"))).collect()
    }
}

/// WGSL for a register times `exp(-2 pi i * numerator / denominator)`. Eighths of a turn need fewer multiplies.
fn rotated_by(register: usize, numerator: usize, denominator: usize) -> String {
    let value = format!("v{register}");
    if !(8 * numerator).is_multiple_of(denominator) {
        let [cos, sin] = WorkgroupFft::root(numerator, denominator);
        return format!("times({value}, vec2f({cos:?}, {sin:?}))");
    }
    let eighths = 8 * numerator / denominator;
    let value = if eighths % 2 == 1 { format!("eighth_turn({value})") } else { value };
    (0..eighths / 2).fold(value, |value, _| format!("quarter_turn({value})"))
}
