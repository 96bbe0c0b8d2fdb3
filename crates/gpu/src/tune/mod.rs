//! The autotuner. It takes one knob at a time, checks each value's results, times the right ones, and keeps the fastest.

mod probe;
mod problems;

use std::fmt;
use std::time::Duration;

use descant_shaders::Knob;
use web_time::Instant;

use self::probe::{Checked, Probe};
use crate::{Context, GpuError, Result};

/// Turns in which each value is timed, so that a drifting clock rate favours none.
const ROUNDS: usize = 3;
/// A value must take less than this share of the current one's time to replace it.
const MARGIN: f64 = 0.97;

/// How [`Context::tune`] works.
#[derive(Clone, Debug)]
pub struct TuneOptions {
    /// No further kernel is compiled or timed after this long.
    pub budget: Duration,
    /// What to tune. Those with no stored winner go first, so several short runs add up to a whole one.
    pub knobs: Vec<Knob>,
}

impl Default for TuneOptions {
    fn default() -> Self {
        Self { budget: Duration::from_secs(60), knobs: Knob::ALL.to_vec() }
    }
}

/// What was found for one knob.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Trial {
    /// The knob.
    pub knob: Knob,
    /// Each value, with the geometric mean of its times in ms or the reason why it has none.
    pub outcomes: Vec<(usize, Result<f64>)>,
    /// The value that an untuned context has.
    pub default: usize,
    /// The value that was kept. There is none if every value failed.
    pub winner: Option<usize>,
}

impl Trial {
    /// The default's time over the winner's.
    pub fn gain(&self) -> Option<f64> {
        let ms = |wanted: usize| self.outcomes.iter().find(|(value, _)| *value == wanted)?.1.clone().ok();
        Some(ms(self.default)? / ms(self.winner?)?)
    }
}

impl fmt::Display for Trial {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let winner = self.winner.map_or("none".into(), |value| value.to_string());
        let gain = self.gain().map_or("failed".into(), |gain| format!("takes {gain:.2} times as long"));
        write!(formatter, "{:18} {winner:>4}   the default, {}, {gain}", self.knob.name(), self.default)?;
        let mut failures = self.outcomes.iter().filter_map(|(value, outcome)| Some((value, outcome.as_ref().err()?)));
        failures.try_for_each(|(value, error)| write!(formatter, "\n  {value} is rejected: {error}"))
    }
}

impl Context {
    /// Finds the fastest variants, and uses them for later plans. Each winner goes to the context's
    /// [`Store`](crate::Store) at once, and then to `progress`. Returns the knobs that the budget left out.
    pub async fn tune(&mut self, options: &TuneOptions, mut progress: impl FnMut(&Trial)) -> Result<Vec<Knob>> {
        let (start, mut knobs) = (Instant::now(), options.knobs.clone());
        let stored = self.store().map(|store| store.winners(self)).unwrap_or_default();
        knobs.sort_by_key(|knob| (stored.contains_key(knob), *knob));
        knobs.dedup();
        for (done, &knob) in knobs.iter().enumerate() {
            let Some(trial) = self.try_values(knob, || start.elapsed() >= options.budget).await? else {
                return Ok(knobs.split_off(done));
            };
            if let Some(winner) = trial.winner {
                self.variants = self.variants.with(knob, winner).unwrap_or(*self.variants).into();
                if let Some(store) = self.store() {
                    let failed = |error| GpuError::Store(format!("{}: {error}", store.folder().display()));
                    store.add_winner(self, knob, winner).map_err(failed)?;
                }
            }
            progress(&trial);
        }
        Ok(Vec::new())
    }

    /// Returns nothing if the time runs out.
    async fn try_values(&self, knob: Knob, late: impl Fn() -> bool) -> Result<Option<Trial>> {
        let with = |&value: &usize| Some((value, self.with_variants(self.variants.with(knob, value)?).ok()?));
        let candidates: Vec<_> = knob.values().iter().filter_map(with).collect();
        let problems = problems::of(knob, self.info().software)?;
        let mut log_ms: Vec<Result<f64>> = vec![Ok(0.0); candidates.len()];
        for problem in &problems {
            if late() {
                return Ok(None);
            }
            let Some(times) = self.race(knob, &Probe::new(self, problem).await?, &candidates, &late).await? else {
                return Ok(None);
            };
            log_ms.iter_mut().zip(times).for_each(|(sum, ms)| *sum = sum.clone().and_then(|sum| Ok(sum + ms?.ln())));
        }
        let means = log_ms.into_iter().map(|sum| Ok((sum? / problems.len() as f64).exp()));
        let outcomes: Vec<_> = candidates.iter().map(|(value, _)| *value).zip(means).collect();
        let winner = winner(&outcomes, self.variants[knob]);
        Ok(Some(Trial { knob, outcomes, default: self.default_variants()[knob], winner }))
    }

    /// Each candidate's time on one problem.
    async fn race(
        &self,
        knob: Knob,
        probe: &Probe,
        candidates: &[(usize, Context)],
        late: &impl Fn() -> bool,
    ) -> Result<Option<Vec<Result<f64>>>> {
        let (mut runners, mut places) = (Vec::<Checked>::new(), Vec::new());
        for (_, context) in candidates {
            if late() {
                return Ok(None);
            }
            // Costs that lead to the same algorithm share its time, so noise cannot choose between them.
            let algorithm = if knob == Knob::DirectCost { probe.algorithm(context).await? } else { None };
            places.push(match runners.iter().position(|runner| algorithm.is_some() && runner.algorithm == algorithm) {
                Some(place) => Ok(place),
                None => match probe.checked(context).await {
                    Err(lost @ GpuError::Lost(_)) => return Err(lost),
                    checked => checked.map(|checked| runners.push(checked)).map(|()| runners.len() - 1),
                },
            });
        }
        let mut least = vec![f64::MAX; runners.len()];
        for place in (0..ROUNDS).flat_map(|_| 0..runners.len()) {
            if late() {
                return Ok(None);
            }
            least[place] = least[place].min(self.least_ms(&runners[place].work, 1).await?);
        }
        Ok(Some(places.into_iter().map(|place| Ok(least[place?])).collect()))
    }
}

/// The fastest value that gave right results, with the benefit of the doubt to `current`.
fn winner(outcomes: &[(usize, Result<f64>)], current: usize) -> Option<usize> {
    let handicapped = |(value, ms): &(usize, Result<f64>)| {
        Some((*value, ms.as_ref().ok()? * if *value == current { MARGIN } else { 1.0 }))
    };
    outcomes.iter().filter_map(handicapped).min_by(|a, b| a.1.total_cmp(&b.1)).map(|(value, _)| value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_winner_is_right_and_clearly_faster() {
        let wrong = || Err(GpuError::Wrong(1.0));
        assert_eq!(winner(&[(8, Ok(1.0)), (4, Ok(0.9)), (16, Ok(0.8))], 8), Some(16));
        assert_eq!(winner(&[(8, Ok(1.0)), (4, Ok(0.99)), (16, wrong())], 8), Some(8));
        assert_eq!(winner(&[(8, wrong()), (4, Ok(9.0))], 8), Some(4));
        assert_eq!(winner(&[(8, wrong())], 8), None);
    }
}
