//! Reads the tensors of a model file, and refuses one that is damaged or holds another network.

use std::collections::BTreeMap;
use std::fmt::Display;

use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};

use crate::{Error, Result};

const FORMAT: &str = "descant-salience";
const VERSION: &str = "1";

/// The tensors that no layer has taken yet.
pub(super) struct Weights<'a>(BTreeMap<String, TensorView<'a>>);

fn refused(cause: impl Display) -> Error {
    Error::Model(cause.to_string())
}

impl<'a> Weights<'a> {
    pub(super) fn open(bytes: &'a [u8]) -> Result<Self> {
        let unreadable = |error| refused(format_args!("is damaged, or is not a safetensors file ({error})"));
        let (_, header) = SafeTensors::read_metadata(bytes).map_err(unreadable)?;
        let note = |key: &str| header.metadata().as_ref().and_then(|notes| notes.get(key)).map_or("", String::as_str);
        if note("format") != FORMAT {
            return Err(refused(format_args!("is not a salience network: its metadata lacks the format {FORMAT}")));
        }
        if note("version") != VERSION {
            let version = note("version");
            return Err(refused(format_args!("has format version {version:?}, but this Descant reads {VERSION}")));
        }
        let tensors = BTreeMap::from_iter(SafeTensors::deserialize(bytes).map_err(unreadable)?.tensors());
        let mut checksum = crc32fast::Hasher::new();
        tensors.values().for_each(|tensor| checksum.update(tensor.data()));
        if note("crc32") != format!("{:08x}", checksum.finalize()) {
            return Err(refused("is damaged: its weights do not match their checksum"));
        }
        Ok(Self(tensors))
    }

    pub(super) fn take(&mut self, name: &str, shape: &[usize]) -> Result<Vec<f32>> {
        let tensor = self.0.remove(name).ok_or_else(|| refused(format_args!("lacks the tensor {name}")))?;
        let found = (tensor.dtype(), tensor.shape());
        if found != (Dtype::F16, shape) {
            return Err(refused(format_args!("has {name} as {found:?}, but it must be (F16, {shape:?})")));
        }
        let value = |bytes: &[u8; 2]| half::f16::from_le_bytes(*bytes).to_f32();
        let values: Vec<f32> = tensor.data().as_chunks().0.iter().map(value).collect();
        if !values.iter().all(|value| value.is_finite()) {
            return Err(refused(format_args!("has a value in {name} that is not finite")));
        }
        Ok(values)
    }

    pub(super) fn finish(self) -> Result<()> {
        self.0.keys().next().map_or(Ok(()), |name| Err(refused(format_args!("has the unknown tensor {name:?}"))))
    }
}
