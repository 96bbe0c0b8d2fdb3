//! The tuned CPU path.

mod across;
mod along;
mod costs;
mod line;
mod parts;
mod reduce;
mod spectral;
mod staged;
mod step;

use fearless_simd::Level;

use self::step::{Call, Step};
use super::plan::Pass;
use super::{Algorithm, Axis, ConvSpec, Parameters};
use crate::Result;
use crate::tensor::zeros;
use crate::workers::Workers;

/// Runs a [`ConvSpec`] on the current rayon pool. Each pass allocates on its first run and never again, overwrites its
/// results, and gives the same bits for any number of threads.
///
/// ```
/// use descant_core::conv::{ConvOptions, ConvSpec, CpuConv, Parameters};
///
/// let mut conv = CpuConv::new(ConvSpec::new(&[1, 4], &[1, 1, 2], &ConvOptions::new())?)?;
/// let mut output = [0.0; 3];
/// conv.forward(&[1.0, 2.0, 4.0, 8.0], Parameters::new(&[-1.0, 1.0], None), &mut output)?;
/// assert_eq!(output, [1.0, 2.0, 4.0]);
/// # Ok::<(), descant_core::Error>(())
/// ```
pub struct CpuConv {
    spec: ConvSpec,
    level: Level,
    algorithm: Algorithm,
    forward: Step,
    input_gradient: Option<Step>,
    weight_gradient: Option<Step>,
    /// One anchor's weight gradient, then a mix that picks it.
    anchor: Vec<f32>,
    workers: Workers,
}

impl CpuConv {
    /// Plans the forward pass. The backward passes are planned when first run.
    pub fn new(spec: ConvSpec) -> Result<Self> {
        Self::build(spec, false, Level::new())
    }

    fn build(spec: ConvSpec, fixed_weights: bool, level: Level) -> Result<Self> {
        let (forward, algorithm) = Step::plan(&spec, Pass::Forward, fixed_weights, level)?;
        Ok(Self {
            algorithm,
            forward,
            input_gradient: None,
            weight_gradient: None,
            anchor: Vec::new(),
            workers: Workers::default(),
            spec,
            level,
        })
    }

    /// The problem that this plan computes.
    pub fn spec(&self) -> &ConvSpec {
        &self.spec
    }

    /// The algorithm of the forward pass, which is never [`Algorithm::Auto`].
    pub fn algorithm(&self) -> Algorithm {
        self.algorithm
    }

    /// The scratch memory that its runs so far have needed.
    pub fn scratch_bytes(&self) -> usize {
        self.workers.bytes()
    }

    /// About all the memory that it holds: that scratch, rearranged weights and tables.
    pub fn held_bytes(&self) -> usize {
        let steps = [Some(&self.forward), self.input_gradient.as_ref(), self.weight_gradient.as_ref()];
        let Axis { input: bins, kernel: harmonics, .. } = self.spec.axes[1];
        let table = self.spec.harmonics.map_or(0, |kind| 28 * bins * harmonics * kind.mix_len().unwrap_or(1));
        let planned: usize = steps.into_iter().flatten().map(|step| step.weight_bytes() + table).sum();
        planned + size_of_val(&self.anchor[..]) + self.scratch_bytes()
    }

    /// Fills `output`.
    pub fn forward(&mut self, input: &[f32], parameters: Parameters<&[f32]>, output: &mut [f32]) -> Result<()> {
        self.spec.check_forward(input.len(), parameters.map(<[f32]>::len), output.len())?;
        let Parameters { weight, bias, mix } = parameters;
        let call = Call { bias, slope: self.spec.activation.negative_slope(), ..Call::new(input, weight, mix) };
        self.forward.run(call, output, self.workers.scratch(self.forward.scratch_len())?)
    }

    /// Fills `grad_input`.
    pub fn input_gradient(
        &mut self,
        grad_output: &[f32],
        parameters: Parameters<&[f32]>,
        grad_input: &mut [f32],
    ) -> Result<()> {
        self.spec.check_input_gradient(grad_output.len(), parameters.map(<[f32]>::len), grad_input.len())?;
        let step = planned(&mut self.input_gradient, &self.spec, Pass::InputGradient, self.level)?;
        step.run(
            Call::new(grad_output, parameters.weight, parameters.mix),
            grad_input,
            self.workers.scratch(step.scratch_len())?,
        )
    }

    /// Fills `gradients`. The bias's may be left out.
    pub fn parameter_gradients(
        &mut self,
        input: &[f32],
        grad_output: &[f32],
        parameters: Parameters<&[f32]>,
        gradients: Parameters<&mut [f32]>,
    ) -> Result<()> {
        let lengths = gradients.as_ref().map(|gradient| gradient.len());
        self.spec.check_parameter_gradients(input.len(), grad_output.len(), parameters.map(<[f32]>::len), lengths)?;
        if let Some(grad_bias) = gradients.bias {
            reduce::channel_sums(self.level, grad_output, self.spec.output_planes(), grad_bias);
        }
        let step = planned(&mut self.weight_gradient, &self.spec, Pass::WeightGradient, self.level)?;
        let scratch = self.workers.scratch(step.scratch_len())?;
        let (Some(mix), Some(grad_mix)) = (parameters.mix, gradients.mix) else {
            return step.run(Call::new(input, grad_output, None), gradients.weight, scratch);
        };
        // The output is linear in each anchor's share, so both gradients follow from each anchor's weight gradient.
        if self.anchor.is_empty() {
            self.anchor = zeros(lengths.weight + mix.len())?;
        }
        let (of_anchor, pick) = self.anchor.split_at_mut(lengths.weight);
        gradients.weight.fill(0.0);
        for anchor in 0..mix.len() {
            pick.fill(0.0);
            pick[anchor] = 1.0;
            step.run(Call::new(input, grad_output, Some(pick)), of_anchor, scratch)?;
            gradients.weight.iter_mut().zip(&*of_anchor).for_each(|(sum, value)| *sum += mix[anchor] * value);
            grad_mix[anchor] =
                of_anchor.iter().zip(parameters.weight).map(|(&a, &b)| f64::from(a) * f64::from(b)).sum::<f64>() as f32;
        }
        Ok(())
    }
}

fn planned<'a>(step: &'a mut Option<Step>, spec: &ConvSpec, pass: Pass, level: Level) -> Result<&'a mut Step> {
    match step {
        Some(step) => Ok(step),
        None => Ok(step.insert(Step::plan(spec, pass, false, level)?.0)),
    }
}

/// A forward pass whose parameters never change, so that its first run transforms the weights for all later ones.
pub struct CpuFixedConv {
    conv: CpuConv,
    parameters: Parameters<Vec<f32>>,
}

impl CpuFixedConv {
    /// Copies `parameters`.
    pub fn new(spec: ConvSpec, parameters: Parameters<&[f32]>) -> Result<Self> {
        spec.check_parameters(["weight", "bias", "mix"], parameters.map(<[f32]>::len))?;
        Ok(Self { conv: CpuConv::build(spec, true, Level::new())?, parameters: parameters.map(<[f32]>::to_vec) })
    }

    /// The problem that this plan computes.
    pub fn spec(&self) -> &ConvSpec {
        &self.conv.spec
    }

    /// Fills `output`.
    pub fn forward(&mut self, input: &[f32], output: &mut [f32]) -> Result<()> {
        self.conv.forward(input, self.parameters.as_ref().map(Vec::as_slice), output)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::conv::PaddingMode;
    use crate::conv::check::{Case, Results};

    /// The costs would choose this kernel for few of these small shapes.
    #[test]
    fn lanes_across_channels_and_groups_match_the_reference() {
        let levels = crate::simd::levels();
        for case in (0..450).map(Case::random).filter(|case| case.spec.harmonics.is_none()) {
            let (spec, want) = (&case.spec, case.reference());
            for (&level, grouped) in levels.iter().flat_map(|level| [(level, false), (level, true)]) {
                let step = |pass| {
                    let plan = across::Plan::with(spec, pass, crate::simd::lanes(level), grouped)?;
                    let work = step::Work::across(spec, plan, pass, false, level).unwrap();
                    Some(Step::within_budget(spec, work, true).unwrap())
                };
                let mut conv = CpuConv::build(spec.clone(), false, level).unwrap();
                conv.forward = step(Pass::Forward).unwrap();
                conv.input_gradient = step(Pass::InputGradient).filter(|_| spec.padding_mode == PaddingMode::Zeros);
                conv.weight_gradient = step(Pass::WeightGradient);
                conv.workers.scratch(1 << 19).unwrap().fill(f32::NAN);
                let error = case.run(&mut conv).unwrap().error(&want);
                assert!(error < crate::tensor::TOLERANCE, "{error} on {level:?}, grouped {grouped}, in {spec:?}");
            }
        }
    }

    /// Tile shapes depend on the instruction set, and the public tests see only this machine's best.
    #[test]
    fn every_instruction_set_matches_the_reference() {
        for seed in 1000..1040 {
            let case = Case::random(seed);
            let want = case.reference();
            for (level, algorithm) in
                crate::simd::levels().into_iter().flat_map(|level| Algorithm::ALL.map(|algorithm| (level, algorithm)))
            {
                if let Ok(mut conv) = CpuConv::build(case.spec.with_algorithm(algorithm), false, level) {
                    let error = Results::error(&case.run(&mut conv).unwrap(), &want);
                    assert!(
                        error < crate::tensor::TOLERANCE,
                        "{error} by {algorithm:?} on {level:?} in {:?}",
                        case.spec
                    );
                }
            }
        }
    }
}
