//! The matrices of Winograd's F(results, taps), for `wgsl/conv/winograd.wgsl`.

use std::fmt::{self, Display};

use askama::Template;

use super::winograd;

/// Points are 0, pairs of opposite numbers, and infinity, in that order.
pub(super) struct Matrices {
    /// From samples to points.
    pub(super) samples: Vec<Vec<f64>>,
    /// From taps to points.
    pub(super) taps: Vec<Vec<f64>>,
    /// From points to results.
    pub(super) results: Vec<Vec<f64>>,
}

/// The coefficients of the monic polynomial with these roots, lowest first, padded to `len`.
fn vanishing(roots: impl Iterator<Item = f64>, len: usize) -> Vec<f64> {
    let one = (0..len).map(|power| f64::from(power == 0)).collect();
    roots.fold(one, |lower: Vec<f64>, root| {
        (0..len).map(|power| power.checked_sub(1).map_or(0.0, |below| lower[below]) - root * lower[power]).collect()
    })
}

impl Matrices {
    /// For 2 or 4 results, and 3, 5 or 7 taps.
    pub(super) fn new(results: usize, taps: usize) -> Self {
        // Short binary fractions with little rounding error.
        let pairs: &[f64] = match results + taps - 1 {
            4 => &[1.0],
            6 => &[0.625, 1.5],
            8 => &[0.625, 1.0, 1.625],
            _ => &[0.375, 0.875, 1.125, 2.5],
        };
        let finite: Vec<f64> = [0.0].into_iter().chain(pairs.iter().flat_map(|&point| [point, -point])).collect();
        let others = |point: f64| finite.iter().copied().filter(move |&other| other != point);
        let len = finite.len() + 1;
        let tap_factors = |&point: &f64| {
            let scale: f64 = others(point).map(|other| point - other).product();
            (0..taps).map(|tap| point.powi(tap as i32) / scale).collect()
        };
        let powers = |result: usize| {
            finite.iter().map(|point| point.powi(result as i32)).chain([f64::from(result + 1 == results)]).collect()
        };
        let all = vanishing(finite.iter().copied(), len);
        let last_tap = (0..taps).map(|tap| f64::from(tap + 1 == taps)).collect();
        Self {
            samples: finite.iter().map(|&point| vanishing(others(point), len)).chain([all]).collect(),
            taps: finite.iter().map(tap_factors).chain([last_tap]).collect(),
            results: (0..results).map(powers).collect(),
        }
    }
}

/// The transform by `matrix` of the values `name` from number `first` on, to the points from `at` on.
#[derive(Template)]
#[template(path = "conv/winograd.wgsl", block = "to_points")]
pub(super) struct ToPoints<'a> {
    pub(super) matrix: &'a [Vec<f64>],
    pub(super) name: &'static str,
    pub(super) first: usize,
    pub(super) at: usize,
}

/// The WGSL sum of a row's factors times numbered values. Factors of 0 and 1 cost nothing.
pub(super) struct Dot<'a> {
    row: &'a [f64],
    name: &'a dyn Display,
    first: usize,
    start: usize,
    stride: usize,
}

impl<'a> Dot<'a> {
    /// Of the values `name` from number `first` on.
    pub(super) fn new(row: &'a [f64], name: &'a dyn Display, first: usize) -> Self {
        Self { row, name, first, start: 0, stride: 1 }
    }

    /// Only every other term, from term `start` on.
    fn every_other(self, start: usize) -> Self {
        Self { start, stride: 2, ..self }
    }
}

impl Display for Dot<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let terms = self.row.iter().zip(self.first..).skip(self.start).step_by(self.stride);
        let mut separator = "";
        for (&factor, number) in terms.filter(|(factor, _)| **factor != 0.0) {
            formatter.write_str(separator)?;
            if factor != 1.0 {
                write!(formatter, "{factor:?} * ")?;
            }
            write!(formatter, "{}{number}", self.name)?;
            separator = " + ";
        }
        Ok(())
    }
}
