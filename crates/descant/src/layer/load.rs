//! A layer's parameters from safetensors.

use descant_core::conv::Parameters;
use descant_core::tensor::Tensor;
use safetensors::{Dtype, SafeTensors};

use super::ConvLayer;
use crate::{Error, Result};

impl ConvLayer {
    /// Replaces the parameters with `PREFIX.weight`, `PREFIX.bias` and `PREFIX.mix` from the bytes of a safetensors
    /// file; an empty `prefix` reads `weight` and so on. The file must have exactly those that the layer has, as `F32`
    /// and in the same shapes. After an error, nothing has changed.
    pub fn load_safetensors(&mut self, bytes: &[u8], prefix: &str) -> Result<()> {
        let file = SafeTensors::deserialize(bytes).map_err(|error| Error::Safetensors(error.to_string()))?;
        let name = |part: &str| if prefix.is_empty() { part.to_owned() } else { format!("{prefix}.{part}") };
        let optional = |part: &str, ours: &Option<Tensor>| match (ours, name(part)) {
            (Some(ours), name) => read(&file, name, ours.shape()).map(Some),
            (None, name) if file.tensor(&name).is_ok() => {
                Err(Error::StoredTensor { name, cause: format!("is in the file, but the layer has no {part}") })
            }
            (None, _) => Ok(None),
        };
        self.parameters = Parameters {
            weight: read(&file, name("weight"), self.parameters.weight.shape())?,
            bias: optional("bias", &self.parameters.bias)?,
            mix: optional("mix", &self.parameters.mix)?,
        };
        Ok(())
    }
}

fn read(file: &SafeTensors, name: String, shape: &[usize]) -> Result<Tensor> {
    let cause = match file.tensor(&name) {
        Err(_) => "is not in the file".to_owned(),
        Ok(stored) if stored.dtype() != Dtype::F32 => format!("must be F32, but is {:?}", stored.dtype()),
        Ok(stored) if stored.shape() != shape => format!("must be of shape {shape:?}, but is {:?}", stored.shape()),
        // Byte by byte, since the data need not be aligned.
        Ok(stored) => {
            return Ok(Tensor::new(
                shape,
                stored.data().as_chunks().0.iter().copied().map(f32::from_le_bytes).collect(),
            )?);
        }
    };
    Err(Error::StoredTensor { name, cause })
}
