//! What a result was made from: an input's content, and the settings.

use std::path::Path;

use descant::Method;
use serde::{Deserialize, Serialize};

use crate::digest::Digest;
use crate::format::Format;
use crate::identity::Identity;
use crate::options::AllSettings;

/// Everything but the input that shapes a result.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Recipe(Digest);

impl Recipe {
    pub fn new(format: Format, settings: &AllSettings, guess_unvoiced: bool) -> serde_json::Result<Self> {
        let analysis = &settings.analysis;
        let model = (analysis.method == Method::Neural).then(|| analysis.model.clone().unwrap_or_default().checksum());
        let parts = (env!("CARGO_PKG_VERSION"), format.extension(), settings, &settings.midi, guess_unvoiced, model);
        Digest::of_json(&parts).map(Self)
    }
}

/// What the file system says of a file. While this stays the same, so does the content, which then need not be read.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Status(Digest);

impl Status {
    /// `None` unless `path` leads to a regular file.
    pub fn of(path: &Path) -> Option<Self> {
        let metadata = path.metadata().ok()?;
        // `cp -p` and tag editors put the time of modification back, but no program can set Unix's time of change.
        #[cfg(unix)]
        let changed = {
            use std::os::unix::fs::MetadataExt;
            (metadata.ctime(), metadata.ctime_nsec())
        };
        #[cfg(not(unix))]
        let changed = metadata.created().ok();
        // serde refuses a `SystemTime` before 1970.
        let modified =
            metadata.modified().ok()?.duration_since(std::time::UNIX_EPOCH).map_err(|early| early.duration());
        Digest::of_json(&(Identity::of(path)?, metadata.len(), modified, changed)).ok().map(Self)
    }
}

/// One input as it was analysed.
#[derive(Serialize, Deserialize)]
pub struct Origin {
    status: Status,
    content: Digest,
    recipe: Recipe,
}

impl Origin {
    /// `status` is from before the analysis. The result has no known origin if the input has changed since.
    pub fn new(input: &Path, status: Status, recipe: Recipe) -> Option<Self> {
        let content = Digest::of_file(input).ok()?;
        (Status::of(input) == Some(status)).then_some(Self { status, content, recipe })
    }

    /// Whether analysing `input` now would repeat this work. A copy of the input, or a moved one, is as good.
    pub fn matches(&self, input: &Path, recipe: Recipe) -> bool {
        let has_same_content = || Digest::of_file(input).is_ok_and(|content| content == self.content);
        self.recipe == recipe && Status::of(input).is_some_and(|status| status == self.status || has_same_content())
    }
}
