//! What is timed.

mod counts;
mod cpu;
mod gpu;
mod melody;
mod operations;
#[cfg(not(target_arch = "wasm32"))]
mod stages;
mod sweep;

use descant::gpu::Context;
use descant_core::conv::check::Case;
use descant_core::tensor::Tensor;

pub use self::counts::counts;
use self::melody::Songs;
use self::operations::Operation;
pub use self::sweep::sweep;
use crate::Result;
use crate::results::{Row, Workload};
use crate::timing::Meter;

#[derive(serde::Serialize)]
#[serde(untagged)]
pub enum Job {
    Melody(Songs),
    Operation(Operation),
}

/// The names of the workloads of a whole or a quick report.
pub fn workload_names(quick: bool) -> Vec<String> {
    Job::all(quick).iter().map(|job| job.name().into()).collect()
}

impl Job {
    pub fn all(quick: bool) -> Vec<Self> {
        let operations = if quick { Operation::quick() } else { Operation::all() };
        Songs::all(quick).into_iter().map(Self::Melody).chain(operations.into_iter().map(Self::Operation)).collect()
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Melody(songs) => songs.name,
            Self::Operation(operation) => &operation.name,
        }
    }

    pub fn describe(&self) -> Result<Workload> {
        Ok(serde_json::from_value(serde_json::to_value(self)?)?)
    }

    /// Fails, with no time, unless the result is right.
    pub async fn measure(&self, device: Option<&Context>, meter: &Meter) -> Result<Vec<Row>> {
        // Each workload pays for its own kernels.
        device.inspect(|context| context.clear_caches());
        let operation = match self {
            Self::Melody(songs) => return Ok(vec![songs.measure(device, meter).await?]),
            Self::Operation(operation) => operation,
        };
        if let Some(spec) = operation.conv().transpose()? {
            let case = Case::new(spec, 0)?;
            return match device {
                Some(context) => gpu::conv(context, &case, meter).await,
                None => cpu::conv(&case, meter).await,
            };
        }
        let (spec, input) = (operation.fft()?, Tensor::uniform(&operation.input, 1.0, 0)?);
        match device {
            Some(context) => gpu::fft(context, &spec, &input, meter).await,
            None => cpu::fft(&spec, &input, meter).await,
        }
    }
}
