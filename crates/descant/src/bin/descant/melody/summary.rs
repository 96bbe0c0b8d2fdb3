//! The closing lines of a run: what was done, and what failed for which cause.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::plan::Job;
use crate::report::{self, Failure};

const CAUSES_SHOWN: usize = 10;
const NAMES_SHOWN: usize = 3;

pub struct Summary {
    written: usize,
    done_before: usize,
    /// The files that each cause concerns: the input, or an output that was not written.
    causes: BTreeMap<String, Vec<String>>,
    /// Inputs that could not be listed, or whose result would have replaced an input.
    untried: usize,
}

impl Summary {
    pub fn new(done_before: usize, untried: usize) -> Self {
        Self { written: 0, done_before, causes: BTreeMap::new(), untried }
    }

    pub fn add(&mut self, job: &Job, outcome: report::Result<()>) {
        let Err(Failure(message)) = outcome else { return self.written += 1 };
        let mut paths = [job.input.name()].into_iter().chain(job.output.as_deref());
        let blamed = paths.find_map(|path| Some((path, message.strip_prefix(&format!("{}: ", path.display()))?)));
        let (path, cause) = blamed.unwrap_or((job.input.name(), &message));
        self.causes.entry(cause.into()).or_default().push(path.display().to_string());
    }

    pub fn failed(&self) -> usize {
        self.untried + self.causes.values().map(Vec::len).sum::<usize>()
    }

    pub fn print(self, device: &str) {
        let (written, failed) = (self.written, self.failed());
        // A lone error speaks for itself.
        if (written, self.done_before, failed) == (0, 0, 1) {
            return;
        }
        let mut line = format!("analysed {written} {} on {device}", if written == 1 { "file" } else { "files" });
        for (count, what) in [(self.done_before, "already done"), (failed, "failed")] {
            if count > 0 {
                line += &format!("; {count} {what}");
            }
        }
        report::note(line);

        let mut causes: Vec<_> = self.causes.into_iter().collect();
        causes.sort_by_key(|(_, names)| Reverse(names.len()));
        let rare = causes.split_off(causes.len().min(CAUSES_SHOWN)).iter().map(|(_, names)| names.len()).sum();
        for (cause, mut names) in causes {
            let count = names.len();
            names.sort();
            names.truncate(NAMES_SHOWN);
            let more = if count > NAMES_SHOWN { ", ..." } else { "" };
            report::note(format_args!("{count:>7}  {cause}: {}{more}", names.join(", ")));
        }
        for (count, what) in [(rare, "for other causes"), (self.untried, "not tried")] {
            if count > 0 {
                report::note(format_args!("{count:>7}  {what}: see the errors above"));
            }
        }
    }
}
