//! The plots of one matchup: ratios by workload, and the figures of the papers that Descant follows.

use std::collections::BTreeMap;

use descant_bench::Pattern;
use descant_bench::results::Workload;
use serde::Serialize;

use super::chart::{Chart, LogAxis, Sample, Tick};
use super::matchup::{FAMILIES, Matchup, geometric_mean, is_ours, pass};
use super::table::number;

const SETTINGS: [&str; 12] = ["S1", "S2", "S3", "S1a", "S2a", "S3a", "S4", "S5", "S6", "S7", "S8", "S9"];

/// Where it ends, and its text.
type Bar = (f64, String);

/// A bar for each pass of each workload, from parity to its ratio.
#[derive(Serialize)]
pub struct Ratios {
    title: String,
    mean: String,
    ticks: Vec<Tick>,
    parity: f64,
    bars: Vec<(String, [Option<Bar>; 2])>,
}

/// Charts under one heading and one legend.
#[derive(Serialize)]
pub struct Figure {
    title: &'static str,
    caption: &'static str,
    peers: Vec<String>,
    charts: Vec<Chart>,
}

pub fn ratios(matchup: &Matchup, against: &[Pattern]) -> Vec<Ratios> {
    let plot = |peers: Option<&Pattern>, family: &str| {
        let rows = matchup.rows().filter(|row| matchup.family(row) == family);
        let both = rows.map(|row| (row, [false, true].map(|backward| matchup.speed_up(row, peers, backward))));
        let both: Vec<_> = both.filter(|(_, ratios)| ratios[0].is_some()).collect();
        let axis = LogAxis::around(both.iter().flat_map(|(_, ratios)| *ratios).flatten().chain([1.0]));
        let bar = |ratio: Option<f64>| Some((axis.place(ratio?), number(ratio)));
        (!both.is_empty()).then(|| Ratios {
            title: format!("{family}, times {}", peers.map_or("the fastest peer", Pattern::as_str)),
            mean: number(Some(geometric_mean(&both.iter().filter_map(|(_, ratios)| ratios[0]).collect::<Vec<_>>()))),
            ticks: axis.ticks(),
            parity: axis.place(1.0),
            bars: both.iter().map(|(row, ratios)| (row.workload.clone(), ratios.map(bar))).collect(),
        })
    };
    let columns = matchup.columns(against);
    FAMILIES.iter().flat_map(|family| columns.iter().filter_map(|peers| plot(peers.as_ref(), family))).collect()
}

pub fn papers(matchup: &Matchup) -> Vec<Figure> {
    let by_kernel = |sweep: bool| {
        charts(matchup, "Kernel side", None, false, |workload| {
            let (shape, kernel) = workload.name.rsplit_once("_k")?;
            (shape.starts_with("sweep/") == sweep)
                .then_some((shape.trim_start_matches("sweep/").into(), kernel.parse().ok()?))
        })
    };
    let by_setting = |backward: bool| {
        charts(matchup, "Setting", Some(&SETTINGS), backward, |workload| {
            let (family, setting) = workload.name.split_once('/')?;
            let title = format!("{family}, {}", if backward { "forward + backward" } else { "forward" });
            Some((title, SETTINGS.iter().position(|name| *name == setting)? as f64))
        })
    };
    let by_length = charts(matchup, "Seconds of audio", None, false, |workload| {
        let (details, family) = (&workload.details, workload.name.split('/').next()?);
        let method = details.get("method").and_then(|method| method.as_str());
        let title = format!("{}, {} Hz", method.unwrap_or(family), details.get("sample_rate")?);
        (details.get("clips")? == 1).then_some((title, details.get("seconds")?.as_f64()?))
    });
    let figures = [
        ("Time against kernel size", "Forward pass. A line ends where a peer overran its cap.", by_kernel(false)),
        (
            "The settings S1 to S9",
            "Those of the Harmonic Lowering paper.",
            [false, true].into_iter().flat_map(by_setting).collect(),
        ),
        ("Time against clip length", "One clip, from samples or by the whole command.", by_length),
        (
            "Descant's algorithms against kernel size",
            "Forward pass. Auto should follow the lowest line.",
            by_kernel(true),
        ),
    ];
    let figure = |(title, caption, charts): (_, _, Vec<Chart>)| {
        let mut peers: Vec<String> = charts.iter().flat_map(Chart::peers).map(Into::into).collect();
        peers.sort();
        peers.dedup();
        (!charts.is_empty()).then_some(Figure { title, caption, peers, charts })
    };
    figures.into_iter().filter_map(figure).collect()
}

/// A chart for each title that `place` gives, with every peer's times at the `x` that it gives.
fn charts(
    matchup: &Matchup,
    x_label: &'static str,
    categories: Option<&[&str]>,
    backward: bool,
    place: impl Fn(&Workload) -> Option<(String, f64)>,
) -> Vec<Chart> {
    let ours = matchup.ours.rows.iter().filter(|row| is_ours(row) && row.peer != "descant_reuse");
    let mut samples: BTreeMap<String, Vec<Sample>> = BTreeMap::new();
    for row in matchup.rivals().chain(ours) {
        if let Some(((title, x), timing)) = matchup.workload(row).and_then(&place).zip(pass(row, backward)) {
            samples.entry(title).or_default().push(Sample { peer: row.peer.clone(), x, ms: timing.ms() });
        }
    }
    samples.into_iter().filter_map(|(title, samples)| Chart::new(title, x_label, samples, categories)).collect()
}
