//! `descant-bench compare`: sets Descant's results beside each other and beside the peers'.

mod chart;
mod figures;
mod html;
mod matchup;
mod table;

use std::collections::BTreeSet;

use descant_bench::Result;
use descant_bench::results::Report;

pub use self::html::html;
pub use self::matchup::{COLUMNS, Matchup, details};
pub use self::table::number;
use self::table::{Table, escape};
use crate::{arguments, files, say};

/// All that one program measured on one device, which may have come in several files.
pub type Run = Report;

/// Joins the parts of each run. Reports that time the same thing stay apart.
pub fn runs(reports: Vec<Report>) -> Vec<Run> {
    let mut runs: Vec<Run> = Vec::new();
    for report in reports {
        let repeats = |run: &Run| {
            let is_in_run = |workload, peer| run.rows.iter().any(|row| row.workload == workload && row.peer == peer);
            report.rows.iter().any(|row| is_in_run(&*row.workload, &*row.peer))
        };
        let alike = |run: &Run| {
            (&run.tool, &run.commit, &run.device, run.quick)
                == (&report.tool, &report.commit, &report.device, report.quick)
        };
        let Some(run) = runs.iter_mut().find(|run| alike(run) && !repeats(run)) else {
            runs.push(report);
            continue;
        };
        run.ceilings = run.ceilings.or(report.ceilings);
        let fresh: Vec<_> = report.checks.into_iter().filter(|check| !run.checks.contains(check)).collect();
        run.checks.extend(fresh);
        run.workloads.extend(report.workloads);
        run.rows.extend(report.rows);
    }
    runs
}

/// Descant's forward times in each run, for the workloads that more than one has.
fn side_by_side(matchups: &[Matchup]) -> Option<Table> {
    let mut names: Vec<&str> = Vec::new();
    for row in matchups.iter().flat_map(Matchup::rows) {
        let runs = matchups.iter().filter(|matchup| matchup.row(&row.workload).is_some()).count();
        if runs > 1 && !names.contains(&&*row.workload) {
            names.push(&row.workload);
        }
    }
    let line = |name: &&str| {
        let cell = |matchup: &Matchup| matchup.row(name).map_or("-".into(), matchup::times);
        [name.to_string()].into_iter().chain(matchups.iter().map(cell)).collect()
    };
    let headings =
        matchups.iter().enumerate().map(|(index, matchup)| format!("{}. {}, ms", index + 1, matchup.ours.device));
    let head = ["Workload".into()].into_iter().chain(headings).collect();
    (!names.is_empty()).then(|| Table { head, rows: names.iter().map(line).collect(), totals: Vec::new() })
}

pub fn run(arguments: &arguments::Compare) -> Result<bool> {
    arguments.html.iter().try_for_each(|path| files::check_page(path, None))?;
    let mut reports = arguments.files.iter().map(|path| files::read_report(path)).collect::<Result<Vec<_>>>()?;
    reports.iter_mut().for_each(|report| report.rows.retain(|row| arguments.only.matches(&row.workload)));
    let runs = runs(reports);
    let matchups = Matchup::all(&runs);
    if matchups.is_empty() {
        return Err("the files hold no result of Descant's on these workloads".into());
    }
    let peers: BTreeSet<&str> = matchups.iter().flat_map(Matchup::rivals).map(|row| &row.peer[..]).collect();
    if let Some(unknown) = arguments.against.iter().find(|glob| !peers.iter().any(|peer| glob.matches(peer))) {
        return Err(format!("no peer matches {unknown}; these files have {peers:?}").into());
    }
    for (index, matchup) in matchups.iter().enumerate() {
        say!(
            "## {}. {}\n\n{}\n",
            index + 1,
            escape(&matchup.ours.device.to_string()),
            escape(&matchup.facts().join(" "))
        );
        matchup.ours.failures().iter().for_each(|(name, cause)| say!("- FAILED {}: {}\n", escape(name), escape(cause)));
        if let Some(table) = matchup.ratio_table(&arguments.against) {
            say!("Each cell is forward / forward + backward.\n\n{}\n", table.markdown());
        } else if matchup.rows().next().is_some() {
            say!("{}\n", matchup.detail_table().markdown());
        }
    }
    if let Some(table) = side_by_side(&matchups) {
        say!("## Side by side\n\n{}", table.markdown());
    }
    if let Some(path) = &arguments.html {
        files::write(path, &html(&runs, &arguments.against)?)?;
    }
    Ok(true)
}
