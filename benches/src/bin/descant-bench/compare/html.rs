//! The page with plots: one file, with no script and nothing to fetch.

use descant_bench::results::Kind;
use descant_bench::{Pattern, Result};
use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment, UndefinedBehavior};
use serde_json::json;

use super::{Matchup, Run, figures, side_by_side};

pub fn html(runs: &[Run], against: &[Pattern]) -> Result<String> {
    let matchups = Matchup::all(runs);
    let section = |matchup: &Matchup| {
        json!({
            "device": matchup.ours.device.to_string(),
            "software": matchup.ours.device.kind == Kind::Software,
            "facts": matchup.facts(),
            "failures": matchup.ours.failures(),
            "ratios": figures::ratios(matchup, against),
            "figures": figures::papers(matchup),
            "ratio_table": matchup.ratio_table(against),
            "detail_table": matchup.detail_table(),
        })
    };
    let sections: Vec<_> = matchups.iter().map(section).collect();
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.set_auto_escape_callback(|_| AutoEscape::Html);
    let page = json!({ "sections": sections, "side_by_side": side_by_side(&matchups) });
    Ok(environment.render_str(include_str!("page.html"), Serde(page))?)
}
