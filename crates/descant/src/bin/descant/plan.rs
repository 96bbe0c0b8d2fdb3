//! Decides what is read and where each result goes, before any work starts.

mod batch;

use std::collections::{HashMap, HashSet};
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf, is_separator};

pub use self::batch::BatchOptions;
use crate::format::Format;
use crate::identity::Identity;
use crate::inputs::{self, Input};
use crate::naming::output_names;
use crate::options::MelodyOptions;
use crate::report::{Failure, Result};

/// One recording and the place for its result.
pub struct Job {
    pub input: Input,
    /// `None` is standard output.
    pub output: Option<PathBuf>,
}

pub struct Plan {
    pub format: Format,
    /// Whether `-o` is a folder, so that the names of the results come from those of the inputs.
    pub derives_names: bool,
    pub jobs: Vec<Job>,
    /// Why other inputs will not be tried.
    pub failures: Vec<Failure>,
}

impl Plan {
    pub fn new(options: &MelodyOptions) -> Result<Self> {
        let single = match &options.inputs[..] {
            [path] if !path.is_dir() => Some(Input::named(path)),
            _ => None,
        };
        let mut plan = match (single, options.output.as_deref().filter(|&path| path != Path::new("-"))) {
            (Some(input), None) => Self::for_stdout(input, options.format.unwrap_or_default())?,
            (None, None) => {
                return Err(Failure("a folder or several files need an output folder: add -o FOLDER".into()));
            }
            (Some(input), Some(path)) if !names_folder(path) => {
                let format = options.format.map_or_else(|| Format::of_file(path), Ok)?;
                Self {
                    format,
                    derives_names: false,
                    jobs: vec![Job { input, output: Some(path.into()) }],
                    failures: Vec::new(),
                }
            }
            (_, Some(folder)) => Self::for_folder(&options.inputs, folder, options.format.unwrap_or_default())?,
        };
        plan.protect_inputs(options.analysis.model_file());
        Ok(plan)
    }

    fn for_stdout(input: Input, format: Format) -> Result<Self> {
        if format.is_binary() && io::stdout().is_terminal() {
            return Err(Failure(format!("this format is not text: add -o FILE.{}, or a pipe", format.extension())));
        }
        Ok(Self { format, derives_names: false, jobs: vec![Job { input, output: None }], failures: Vec::new() })
    }

    fn for_folder(arguments: &[PathBuf], folder: &Path, format: Format) -> Result<Self> {
        if folder.exists() && !folder.is_dir() {
            return Err(Failure::at(folder, "-o must be a folder when the input is a folder or several files"));
        }
        let (mut inputs, mut failures) = (Vec::new(), Vec::new());
        for path in arguments {
            if path.is_dir() {
                inputs.extend(inputs::walk(path, folder, &mut failures));
            } else {
                inputs.push(Input::named(path));
            }
        }
        // A file that is named twice is analysed once.
        let mut seen = HashSet::new();
        inputs.retain(|input| {
            seen.insert((input.identity().ok_or_else(|| input.name().to_owned()), input.relative.clone()))
        });
        let relatives: Vec<&Path> = inputs.iter().map(|input| input.relative.as_path()).collect();
        let outputs = output_names(&relatives, format.extension()).into_iter().map(|name| Some(folder.join(name)));
        let jobs = inputs.into_iter().zip(outputs).map(|(input, output)| Job { input, output }).collect();
        Ok(Self { format, derives_names: true, jobs, failures })
    }

    /// Drops the jobs whose output is, under any name, one of the inputs.
    fn protect_inputs(&mut self, model: Option<&Path>) {
        let recordings = self.jobs.iter().filter_map(|job| Some((job.input.identity()?, job.input.name().into())));
        let model = model.and_then(|path| Some((Identity::of(path)?, path.into())));
        let inputs: HashMap<Identity, PathBuf> = recordings.chain(model).collect();
        self.jobs.retain(|job| {
            let Some(output) = &job.output else { return true };
            let Some(victim) = Identity::of(output).and_then(|identity| inputs.get(&identity)) else { return true };
            let cause = format!("writing {} would replace the input {}", output.display(), victim.display());
            self.failures.push(Failure::at(job.input.name(), cause));
            false
        });
    }
}

fn names_folder(path: &Path) -> bool {
    path.is_dir() || path.to_string_lossy().ends_with(is_separator)
}
