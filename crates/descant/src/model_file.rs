//! Model files on disk.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::{InputError, Model, Result};

/// A hundred times the size of the built-in model.
const MAX_BYTES: u64 = 16 << 20;

/// Reads a model file of at most 16 MiB, for [`Settings::model`](crate::Settings::model).
pub fn load_model(path: impl AsRef<Path>) -> Result<Model> {
    let mut bytes = Vec::new();
    if File::open(path)?.take(MAX_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_BYTES {
        return Err(InputError::Model(format!("is over {} MiB, so it is no salience network", MAX_BYTES >> 20)).into());
    }
    Ok(Model::from_bytes(&bytes)?)
}
