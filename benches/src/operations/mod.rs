//! Convolution and FFT workloads.

mod cpu;
mod sweep;
mod workloads;

use descant::gpu::Context;
use descant_core::conv::check::Case;
use descant_core::fft::{FftKind, FftSpec};
use descant_core::tensor::Tensor;

pub use self::sweep::sweep;
pub use self::workloads::Workload;
use crate::Result;
use crate::report::Row;

impl Workload {
    pub fn measure(&self, _gpu: Option<&Context>) -> Result<Vec<Row>> {
        match self.conv().transpose()? {
            Some(spec) => cpu::conv(&Case::new(spec, 0)?),
            None => cpu::fft(&FftSpec::new(FftKind::Rfft, &self.input, 1)?, &Tensor::uniform(&self.input, 1.0, 0)?),
        }
    }
}
