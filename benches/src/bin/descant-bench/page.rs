//! `descant-bench page`: fills the template of `docs/performance.md` from a folder of results.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use descant_bench::results::Report;
use descant_bench::{Pattern, Result};
use minijinja::syntax::SyntaxConfig;
use minijinja::value::{Rest, Serde};
use minijinja::{Environment, Error, ErrorKind, UndefinedBehavior, context};

use crate::compare::{self, Matchup, Run};
use crate::{files, say};

fn invalid(cause: impl ToString) -> Error {
    Error::new(ErrorKind::InvalidOperation, cause.to_string())
}

/// Each report, by its file's name without the extension.
struct Results(BTreeMap<String, Report>);

impl Results {
    /// The rows that `only` matches, in the files whose names `stems` lists.
    fn runs(&self, stems: &str, only: &str) -> std::result::Result<Vec<Run>, Error> {
        let only = Pattern::new(only).map_err(invalid)?;
        let report = |stem: &str| {
            let mut report = self.0.get(stem).ok_or_else(|| invalid(format!("there is no {stem}.json")))?.clone();
            report.rows.retain(|row| only.matches(&row.workload));
            Ok(report)
        };
        stems.split(' ').map(report).collect::<std::result::Result<_, _>>().map(compare::runs)
    }

    fn matchup(
        &self,
        stems: &str,
        only: &str,
        show: impl Fn(&Matchup) -> String,
    ) -> std::result::Result<String, Error> {
        let runs = self.runs(stems, only)?;
        Matchup::all(&runs).first().map(show).ok_or_else(|| invalid(format!("Descant has no {only} in {stems}")))
    }
}

pub fn run(template: &Path, folder: &Path) -> Result<bool> {
    let named = |path: std::path::PathBuf| {
        Ok((path.file_stem().unwrap_or_default().display().to_string(), files::read_report(&path)?))
    };
    let results = Arc::new(Results(files::list(folder, "json")?.into_iter().map(named).collect::<Result<_>>()?));

    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.set_syntax(SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build()?);
    let (folder, all) = (folder.to_owned(), results.clone());
    environment.add_function("text", move |name: &str| {
        std::fs::read_to_string(folder.join(name)).map(|text| text.trim_end().to_owned()).map_err(invalid)
    });
    environment.add_function("ratios", move |stems: &str, only: &str, against: Rest<String>| {
        let against = against.iter().map(|glob| Pattern::new(glob).map_err(invalid));
        let against = against.collect::<std::result::Result<Vec<_>, _>>()?;
        all.matchup(stems, only, |matchup| {
            matchup.ratio_table(&against).map(|table| table.markdown()).unwrap_or_default()
        })
    });
    let all = results.clone();
    environment.add_function("ms", move |stem: &str, workload: &str, peer: &str| {
        let mut rows = all.0.get(stem).into_iter().flat_map(|report| &report.rows);
        let timing =
            rows.find(|row| row.workload == workload && row.peer == peer).and_then(|row| row.passes().next()?);
        timing.map(|timing| timing.ms()).ok_or_else(|| invalid(format!("{stem} has no time of {peer} on {workload}")))
    });
    environment.add_filter("fixed", |value: f64, decimals: usize| format!("{value:.decimals$}"));

    let source = files::at(template, || Ok(std::fs::read_to_string(template)?))?;
    let page = environment.render_str(&source, context!(results => Serde(&results.0)));
    say!("{}", page.map_err(|error| format!("{}: {error}", template.display()))?);
    Ok(true)
}
