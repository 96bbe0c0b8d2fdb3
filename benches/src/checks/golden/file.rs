//! Reads a golden file.

use std::collections::BTreeMap;

use descant_core::tensor::Tensor;
use safetensors::{Dtype, SafeTensors};
use serde::de::DeserializeOwned;

use crate::Result;

/// Tensors by name.
pub type Tensors = BTreeMap<String, Tensor>;

/// An operator's parameters. Reading one removes it, so that those left over are the unknown ones.
pub struct Params(serde_json::Map<String, serde_json::Value>);

impl Params {
    /// Removes a parameter, which must be there.
    pub fn take<T: DeserializeOwned>(&mut self, name: &str) -> Result<T> {
        let value = self.0.remove(name).ok_or_else(|| format!("the parameter {name} is missing"))?;
        Ok(serde_json::from_value(value).map_err(|error| format!("the parameter {name}: {error}"))?)
    }

    /// The name of one that was never taken.
    pub fn left_over(&self) -> Option<&String> {
        self.0.keys().next()
    }
}

/// One case, not yet interpreted.
pub struct GoldenFile {
    pub op: String,
    pub params: Params,
    pub inputs: Tensors,
    pub wanted: Tensors,
}

impl GoldenFile {
    /// Reads its metadata and all its tensors.
    pub fn read(bytes: &[u8]) -> Result<Self> {
        let (_, header) = SafeTensors::read_metadata(bytes)?;
        let text = |key: &str| {
            header.metadata().as_ref().and_then(|all| all.get(key)).ok_or_else(|| format!("the metadata has no {key}"))
        };
        let (mut inputs, mut wanted) = (Tensors::new(), Tensors::new());
        for (name, stored) in SafeTensors::deserialize(bytes)?.tensors() {
            if stored.dtype() != Dtype::F32 {
                return Err(format!("{name} is {:?}, not F32", stored.dtype()).into());
            }
            let values = stored.data().as_chunks().0.iter().copied().map(f32::from_le_bytes).collect();
            let tensors = if name.starts_with("want_") { &mut wanted } else { &mut inputs };
            tensors.insert(name, Tensor::new(stored.shape(), values)?);
        }
        Ok(Self { op: text("op")?.clone(), params: Params(serde_json::from_str(text("params")?)?), inputs, wanted })
    }
}
