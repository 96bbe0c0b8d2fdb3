//! Places points and ticks on logarithmic axes. Positions run from 0 to 1, and the page's template draws them.

use serde::Serialize;

use super::table::number;

#[derive(Serialize)]
pub struct Tick {
    at: f64,
    label: String,
}

pub struct LogAxis {
    low: f64,
    high: f64,
}

impl LogAxis {
    /// With a little room around `values`, and wide enough for two ticks.
    pub fn around(values: impl Iterator<Item = f64>) -> Self {
        let (low, high) =
            values.map(f64::log10).fold((f64::MAX, f64::MIN), |(low, high), value| (low.min(value), high.max(value)));
        let room = (0.06 * (high - low)).max((0.8 - (high - low)) / 2.0);
        Self { low: low - room, high: high + room }
    }

    pub fn place(&self, value: f64) -> f64 {
        (value.log10() - self.low) / (self.high - self.low)
    }

    pub fn ticks(&self) -> Vec<Tick> {
        let steps: &[f64] = match self.high - self.low {
            ..2.0 => &[1.0, 2.0, 5.0],
            ..3.0 => &[1.0, 3.0],
            _ => &[1.0],
        };
        let powers = self.low.floor() as i32..=self.high.ceil() as i32;
        let tick = |power: i32, step: f64| {
            let value = step * 10f64.powi(power);
            Tick { at: self.place(value), label: format!("{value:.*}", (-power).max(0) as usize) }
        };
        let ticks = powers.flat_map(|power| steps.iter().map(move |&step| tick(power, step)));
        ticks.filter(|tick| (0.0..=1.0).contains(&tick.at)).collect()
    }
}

/// One time of one peer, at a size or in a category.
pub struct Sample {
    pub peer: String,
    pub x: f64,
    pub ms: f64,
}

#[derive(Serialize)]
struct Series {
    peer: String,
    /// Each with its text.
    points: Vec<(f64, f64, String)>,
}

/// Time against a size, with lines, or against categories, without.
#[derive(Serialize)]
pub struct Chart {
    title: String,
    x_label: &'static str,
    x_ticks: Vec<Tick>,
    y_ticks: Vec<Tick>,
    lines: bool,
    series: Vec<Series>,
}

impl Chart {
    /// With `categories`, each sample's `x` is an index into them. There is no chart of fewer than two places.
    pub fn new(
        title: String,
        x_label: &'static str,
        mut samples: Vec<Sample>,
        categories: Option<&[&str]>,
    ) -> Option<Self> {
        samples.retain(|sample| categories.is_some() || sample.x > 0.0);
        samples.iter().find(|sample| sample.x != samples[0].x)?;
        let (sizes, times) = (
            LogAxis::around(samples.iter().map(|sample| sample.x)),
            LogAxis::around(samples.iter().map(|sample| sample.ms)),
        );
        let place = |x: f64| categories.map_or_else(|| sizes.place(x), |names| (x + 0.5) / names.len() as f64);
        let mut series: Vec<Series> = Vec::new();
        for Sample { peer, x, ms } in samples {
            let index = series.iter().position(|series| series.peer == peer).unwrap_or_else(|| {
                series.push(Series { peer, points: Vec::new() });
                series.len() - 1
            });
            series[index].points.push((place(x), times.place(ms), format!("{} ms", number(Some(ms)))));
        }
        series.iter_mut().for_each(|series| series.points.sort_by(|a, b| a.0.total_cmp(&b.0)));
        let named = |names: &[&str]| {
            names
                .iter()
                .enumerate()
                .map(|(index, name)| Tick { at: place(index as f64), label: name.to_string() })
                .collect()
        };
        let x_ticks = categories.map_or_else(|| sizes.ticks(), named);
        Some(Self { title, x_label, x_ticks, y_ticks: times.ticks(), lines: categories.is_none(), series })
    }

    pub fn peers(&self) -> impl Iterator<Item = &str> {
        self.series.iter().map(|series| &*series.peer)
    }
}
