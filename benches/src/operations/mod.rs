//! Convolution and FFT workloads.

mod counts;
mod cpu;
mod gpu;
mod sweep;
mod workloads;

use descant::gpu::Context;
use descant_core::conv::check::Case;
use descant_core::tensor::Tensor;

pub use self::counts::counts;
pub use self::sweep::sweep;
pub use self::workloads::Workload;
use crate::Result;
use crate::report::Row;

impl Workload {
    pub fn measure(&self, device: Option<&Context>) -> Result<Vec<Row>> {
        if let Some(spec) = self.conv().transpose()? {
            let case = Case::new(spec, 0)?;
            return device.map_or_else(|| cpu::conv(&case), |context| gpu::conv(context, &case));
        }
        let (spec, input) = (self.fft()?, Tensor::uniform(&self.input, 1.0, 0)?);
        device.map_or_else(|| cpu::fft(&spec, &input), |context| gpu::fft(context, &spec, &input))
    }
}
