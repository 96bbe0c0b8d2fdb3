//! Seeded problems with all their operands, for checking any device against the reference.

use std::fmt::Debug;

use fastrand::Rng;

use super::{ConvOptions, ConvSpec, CpuConv, Padding, PaddingMode, Parameters, reference};
use crate::Result;
use crate::harmonic::{Anchors, Harmonics, Scale};
use crate::tensor::{Tensor, relative_error};

/// A convolution and everything that its passes read.
#[derive(Clone, Debug)]
pub struct Case {
    /// The problem.
    pub spec: ConvSpec,
    /// The convolution's input.
    pub input: Tensor,
    /// The weight, the bias and the mix.
    pub parameters: Parameters<Tensor>,
    /// The gradient of its output.
    pub grad_output: Tensor,
}

/// Everything that the passes of a convolution write.
#[derive(Clone, Debug, PartialEq)]
pub struct Results {
    /// The output.
    pub output: Vec<f32>,
    /// The input's gradient.
    pub grad_input: Vec<f32>,
    /// The parameters' gradients.
    pub gradients: Parameters<Vec<f32>>,
}

impl Results {
    /// The worst [`relative_error`] of any of them.
    pub fn error(&self, want: &Self) -> f32 {
        let (got, want): (Vec<_>, Vec<_>) = (self.all().collect(), want.all().collect());
        let unmatched = if got.len() == want.len() { 0.0 } else { f32::INFINITY };
        got.into_iter().zip(want).map(|(got, want)| relative_error(got, want)).fold(unmatched, f32::max)
    }

    fn all(&self) -> impl Iterator<Item = &Vec<f32>> {
        [&self.output, &self.grad_input].into_iter().chain(self.gradients.as_ref())
    }
}

impl Case {
    /// Random operands for `spec`, with a bias.
    pub fn new(spec: ConvSpec, seed: u64) -> Result<Self> {
        let noise = |shape: &[usize], operand: u64| Tensor::uniform(shape, 1.0, 8 * seed + operand);
        let mix = spec.harmonics().and_then(Harmonics::mix_len).map(|len| noise(&[len], 0)).transpose()?;
        let parameters = Parameters {
            weight: noise(spec.weight_shape(), 1)?,
            bias: Some(noise(&spec.weight_shape()[..1], 2)?),
            mix,
        };
        Ok(Self { input: noise(spec.input_shape(), 3)?, grad_output: noise(spec.output_shape(), 4)?, parameters, spec })
    }

    /// A small problem with random shapes and options. One in three is harmonic.
    pub fn random(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let usable = |spec: &ConvSpec| {
            // Where most terms read padding, the largest result is too small to measure rounding against.
            let reads_input = spec.axes.iter().all(|axis| {
                let positions = (0..axis.output)
                    .flat_map(|at| (0..axis.kernel).map(move |tap| at * axis.stride + tap * axis.dilation));
                4 * positions.filter(|position| (axis.before..axis.before + axis.input).contains(position)).count()
                    > axis.output * axis.kernel
            });
            let terms = spec.output_shape().iter().chain(&spec.weight_shape()[1..]).product::<usize>();
            reads_input && terms < 1 << 21 && spec.output_shape().iter().product::<usize>() > 8
        };
        loop {
            let spec = random_spec(&mut random, seed.is_multiple_of(3)).ok().filter(usable);
            if let Some(Ok(case)) = spec.map(|spec| Self::new(spec, seed)) {
                return case;
            }
        }
    }

    /// Batches whose items tempt an algorithm to share work: an item is one FFT tile, an odd number of them, or a few
    /// short rows that do not fill Winograd's tiles.
    pub fn batches() -> Result<Vec<Self>> {
        let plain = ConvOptions::new;
        let same = || plain().padding(Padding::Same);
        let specs = [
            ConvSpec::new(&[4, 1, 1000], &[1, 1, 257], &plain()),
            ConvSpec::new(&[3, 1, 11_000], &[1, 1, 257], &same()),
            ConvSpec::new(&[5, 3, 13], &[2, 3, 3], &same()),
            ConvSpec::new(&[4, 2, 10], &[3, 2, 6], &plain().padding(Padding::Causal)),
            ConvSpec::new(&[4, 2, 7, 7], &[17, 2, 3, 3], &same().padding_mode(PaddingMode::Reflect)),
            ConvSpec::new(&[3, 2, 21, 30], &[2, 1, 5, 4], &plain().groups(2).stride(2).padding(1)),
            ConvSpec::new(&[2, 1, 6, 7, 9], &[1, 1, 3, 3, 5], &same()),
            ConvSpec::harmonic(&[4, 2, 9, 16], &[3, 2, 3, 3], Harmonics::linear(1), &same()),
        ];
        specs.into_iter().map(|spec| Self::new(spec?, 1)).collect()
    }

    /// The parameters' values.
    pub fn values(&self) -> Parameters<&[f32]> {
        self.parameters.as_ref().map(Tensor::values)
    }

    /// Results of the right sizes that are all NaN, so that a value left unwritten shows.
    pub fn poisoned(&self) -> Results {
        let poison = |tensor: &Tensor| vec![f32::NAN; tensor.values().len()];
        Results {
            output: poison(&self.grad_output),
            grad_input: poison(&self.input),
            gradients: self.parameters.as_ref().map(poison),
        }
    }

    /// The right results.
    pub fn reference(&self) -> Results {
        let (grad_input, gradients) =
            reference::backward(&self.spec, self.input.values(), self.values(), self.grad_output.values());
        Results { output: reference::forward(&self.spec, self.input.values(), self.values()), grad_input, gradients }
    }

    /// Runs every pass of `conv`.
    pub fn run(&self, conv: &mut CpuConv) -> Result<Results> {
        let mut results = self.poisoned();
        self.run_into(conv, &mut results).map(|()| results)
    }

    /// The same, into `results`.
    pub fn run_into(&self, conv: &mut CpuConv, results: &mut Results) -> Result<()> {
        let (input, grad_output) = (self.input.values(), self.grad_output.values());
        conv.forward(input, self.values(), &mut results.output)?;
        conv.input_gradient(grad_output, self.values(), &mut results.grad_input)?;
        conv.parameter_gradients(input, grad_output, self.values(), results.gradients.as_mut().map(Vec::as_mut_slice))
    }
}

/// Checks that an operation keeps the `batch` items of its `input` apart. `run` maps an input to its output.
///
/// # Panics
///
/// If one item's output changes by a bit when the other items are made loud, infinite or NaN.
#[track_caller]
pub fn assert_items_apart(batch: usize, input: &[f32], mut run: impl FnMut(&[f32]) -> Vec<f32>, case: impl Debug) {
    let want = run(input);
    assert!(want.iter().all(|value| value.is_finite()), "the plain output is not finite in {case:?}");
    let (input_len, output_len) = (input.len() / batch, want.len() / batch);
    for kept in (0..batch).filter(|&item| item < 2 || item + 1 == batch) {
        for gain in [1e6, f32::INFINITY, f32::NAN] {
            let changed = |(index, &value): (usize, &f32)| if index / input_len == kept { value } else { gain * value };
            let got = run(&input.iter().enumerate().map(changed).collect::<Vec<_>>());
            let [got, want] =
                [&got, &want].map(|all| all[kept * output_len..][..output_len].iter().map(|value| value.to_bits()));
            assert!(got.eq(want), "item {kept} changes when the others are multiplied by {gain} in {case:?}");
        }
    }
}

fn pick<T: Copy>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())]
}

fn random_spec(random: &mut Rng, harmonic: bool) -> Result<ConvSpec> {
    let dims = if harmonic { 2 } else { random.usize(1..=3) };
    let groups = pick(random, &[1, 1, 1, 2, 3]);
    let [inputs, outputs] = [(); 2].map(|()| pick(random, &[1, 1, 2, 3, 4, 7, 9, 16, 19, 35]));
    let (mut input, mut weight) = (vec![random.usize(1..=3), groups * inputs], vec![groups * outputs, inputs]);
    for axis in 0..dims {
        let longest = pick(random, if axis + 1 == dims { &[4, 20, 70, 300, 1200] } else { &[3, 9, 20] });
        input.push(random.usize(1..=longest));
        weight.push(pick(random, if axis + 1 == dims { &[1, 2, 3, 3, 4, 5, 6, 7, 9, 17, 40] } else { &[1, 2, 3, 5] }));
    }
    let axes = if harmonic { 1 } else { dims };
    let mut steps = || (0..axes).map(|_| pick(random, &[1, 1, 1, 1, 1, 2, 3, 4])).collect::<Vec<_>>();
    let options = ConvOptions::new().groups(groups).stride(steps()).dilation(steps());
    let ends = Padding::ends((0..axes).map(|_| (random.usize(..6), random.usize(..6))).collect::<Vec<_>>());
    let options = options.padding([Padding::Valid, Padding::Same, Padding::Causal, ends][random.usize(..4)].clone());
    if !harmonic {
        use PaddingMode::{Circular, Reflect, Replicate, Zeros};
        return ConvSpec::new(
            &input,
            &weight,
            &options.padding_mode(pick(random, &[Zeros, Zeros, Reflect, Replicate, Circular])),
        );
    }
    let (bins_per_octave, anchor) = (0.5 + 5.0 * random.f64(), random.usize(1..=4));
    let scale = pick(random, &[Scale::Linear, Scale::Log { bins_per_octave }]);
    let anchors = pick(random, &[Anchors::One(1), Anchors::One(anchor), Anchors::Mixed(anchor)]);
    ConvSpec::harmonic(&input, &weight, Harmonics { scale, anchors }, &options)
}
