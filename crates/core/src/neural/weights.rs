//! Reads the tensors of a model file, and refuses one that is damaged or holds another network.

use std::fmt::Display;

use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};

use crate::{Error, Result};

const FORMAT: &str = "descant-salience";
const VERSION: &str = "1";
/// Far above any scale or bias of a run that has not diverged.
const LARGEST: f32 = 1000.0;

/// The tensors that no layer has taken yet.
pub(super) struct Weights<'a>(Vec<(String, TensorView<'a>)>);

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
        let mut tensors = SafeTensors::deserialize(bytes).map_err(unreadable)?.tensors();
        tensors.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        let mut checksum = crc32fast::Hasher::new();
        tensors.iter().for_each(|(_, tensor)| checksum.update(tensor.data()));
        if note("crc32") != format!("{:08x}", checksum.finalize()) {
            return Err(refused("is damaged: its weights do not match their checksum"));
        }
        Ok(Self(tensors))
    }

    /// A tensor of several axes is stored as bytes, with a scale for each index of the first axis.
    pub(super) fn take(&mut self, name: &str, shape: &[usize]) -> Result<Vec<f32>> {
        if let [rows, _, ..] = *shape {
            let (bytes, scales) = (self.bytes(name, Dtype::I8, shape)?, self.take(&format!("{name}.scale"), &[rows])?);
            let rows = bytes.chunks(bytes.len() / rows).zip(scales);
            return Ok(rows
                .flat_map(|(row, scale)| row.iter().map(move |&byte| f32::from(byte as i8) * scale))
                .collect());
        }
        let values = self.bytes(name, Dtype::F32, shape)?.as_chunks().0.iter().copied().map(f32::from_le_bytes);
        if !values.clone().all(|value| value.abs() <= LARGEST) {
            return Err(refused(format_args!("has a value in {name} that is not a number within {LARGEST} of 0")));
        }
        Ok(values.collect())
    }

    fn bytes(&mut self, name: &str, dtype: Dtype, shape: &[usize]) -> Result<&'a [u8]> {
        let index = self.0.iter().position(|(stored, _)| stored == name);
        let (_, tensor) = self.0.remove(index.ok_or_else(|| refused(format_args!("lacks the tensor {name}")))?);
        let (found, wanted) = ((tensor.dtype(), tensor.shape()), (dtype, shape));
        if found != wanted {
            return Err(refused(format_args!("has {name} as {found:?}, but it must be {wanted:?}")));
        }
        Ok(tensor.data())
    }

    pub(super) fn finish(self) -> Result<()> {
        self.0.first().map_or(Ok(()), |(name, _)| Err(refused(format_args!("has the unknown tensor {name:?}"))))
    }
}
