//! What outlives a process: tuned variants and compiled pipelines.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use descant_files::{Draft, Worth};
use descant_shaders::{Knob, TEMPLATES, Variants};

use crate::Context;

/// A folder with a few files for each adapter. A file that is damaged, or was made by another driver or for other
/// shaders, counts as absent and is replaced. Any number of processes may share the folder.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Store {
    folder: PathBuf,
}

impl Store {
    /// In `folder`, which is made when first written to.
    pub fn at(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into() }
    }

    /// In `DESCANT_CACHE_DIR`, or else in the user's cache folder. There is none if that variable is empty.
    #[cfg(not(target_arch = "wasm32"))]
    pub fn standard() -> Option<Self> {
        use etcetera::BaseStrategy;
        match std::env::var_os("DESCANT_CACHE_DIR") {
            Some(folder) => (!folder.is_empty()).then(|| Self::at(folder)),
            None => Some(Self::at(etcetera::base_strategy::choose_native_strategy().ok()?.cache_dir().join("descant"))),
        }
    }

    /// A browser has no files.
    #[cfg(target_arch = "wasm32")]
    pub fn standard() -> Option<Self> {
        None
    }

    /// The folder that holds the store's files.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The defaults of `context`, with every stored winner that its device can run.
    pub fn variants(&self, context: &Context) -> Variants {
        let apply = |variants: Variants, (knob, value)| {
            variants.with(knob, value).filter(|changed| context.supports(changed)).unwrap_or(variants)
        };
        self.winners(context).into_iter().fold(context.default_variants(), apply)
    }

    pub(crate) fn winners(&self, context: &Context) -> BTreeMap<Knob, usize> {
        let bytes = self.entry(context.device(), "variants").read().unwrap_or_default();
        let winner = |line: &str| {
            let (name, value) = line.split_once('=')?;
            Some((Knob::ALL.into_iter().find(|knob| knob.name() == name)?, value.parse().ok()?))
        };
        String::from_utf8_lossy(&bytes).lines().filter_map(winner).collect()
    }

    /// Keeps the winners of other knobs, which another process may have just stored.
    pub(crate) fn add_winner(&self, context: &Context, knob: Knob, value: usize) -> io::Result<()> {
        self.entry(context.device(), "variants").replace(|| {
            let mut winners = self.winners(context);
            winners.insert(knob, value);
            winners.iter().flat_map(|(knob, value)| format!("{}={value}\n", knob.name()).into_bytes()).collect()
        })
    }

    pub(crate) fn entry(&self, device: &wgpu::Device, kind: &str) -> Entry {
        let wgpu::AdapterInfo { name, vendor, device, backend, driver, driver_info, .. } = device.adapter_info();
        let mut shaders = crc32fast::Hasher::new();
        TEMPLATES.iter().for_each(|(_, text)| shaders.update(text.as_bytes()));
        let adapter = format!("{name} {vendor:04x}:{device:04x} {backend}");
        let (version, shaders) = (env!("CARGO_PKG_VERSION"), shaders.finalize());
        Entry {
            // The driver is not in the name, so that stale files do not pile up.
            path: self.folder.join(format!("{backend}-{:08x}.{kind}", crc32fast::hash(adapter.as_bytes()))),
            key: format!("descant store 1\n{adapter}\n{driver} {driver_info}\nshaders {version} {shaders:08x}\n"),
        }
    }
}

/// One file: its key, a line with the checksum of its contents, and those.
pub(crate) struct Entry {
    path: PathBuf,
    key: String,
}

impl Entry {
    fn checksum(contents: &[u8]) -> String {
        format!("{:08x}\n", crc32fast::hash(contents))
    }

    /// The contents, if they are whole and current.
    pub(crate) fn read(&self) -> Option<Vec<u8>> {
        let bytes = fs::read(&self.path).ok()?;
        let (checksum, contents) = bytes.strip_prefix(self.key.as_bytes())?.split_at_checked(9)?;
        (checksum == Self::checksum(contents).as_bytes()).then(|| contents.to_vec())
    }

    /// Writers take turns, and readers see the old file or the new one.
    pub(crate) fn replace(&self, contents: impl FnOnce() -> Vec<u8>) -> io::Result<()> {
        let draft = Draft::begin(&self.path, Worth::Reproducible)?;
        let contents = contents();
        draft.publish_bytes(&[self.key.as_bytes(), Self::checksum(&contents).as_bytes(), &contents].concat())
    }
}
