//! The most that a device can move and compute, as far as a WGSL kernel can show it.

use descant_core::tensor::{Tensor, relative_error};
use descant_shaders::Kernel;

use crate::params::{Params, params};
use crate::work::{Launch, SUBMIT_COST};
use crate::{Context, GpuError, GpuTensor, Result, Work};

const SAMPLES: usize = 5;

impl Context {
    /// The bytes that a copy reads and writes in a second. Its buffers take 256 MiB each, to outgrow any cache, or one
    /// binding if that is less, or 32 MiB on a software adapter.
    pub async fn copy_rate(&self) -> Result<f64> {
        let floats = self.binding_floats().min(if self.info().software { 1 << 23 } else { 1 << 26 });
        let values = Tensor::uniform(&[floats], 1.0, 0)?;
        let (source, result) = (GpuTensor::upload(self, &values).await?, GpuTensor::empty(self, &[floats]).await?);
        let work = self.launch(Kernel::Copy {}, params!(count = floats / 4), floats / 4, &[&source], &result).await?;
        Self::require(&work, &result, values.values()).await?;
        Ok(8e3 * floats as f64 / self.least_ms(&work, SAMPLES).await?)
    }

    /// The `f32` multiply-adds in a second.
    pub async fn multiply_add_rate(&self) -> Result<f64> {
        const IN_A_TURN: usize = 512;
        const CHAINS: usize = 16;
        // Several times what the largest GPU holds at once.
        let (invocations, turns) = if self.info().software { (1 << 14, 32) } else { (1 << 21, 16) };
        let result = GpuTensor::empty(self, &[invocations]).await?;
        let params = params!(turns, factor = 1.0, step = 1.0);
        let work = self.launch(Kernel::MultiplyAdd {}, params, invocations, &[], &result).await?;
        let sum = |index: usize| (CHAINS * (index % 256) + (0..CHAINS).sum::<usize>() + IN_A_TURN * turns) as f32;
        Self::require(&work, &result, &(0..invocations).map(sum).collect::<Vec<_>>()).await?;
        Ok(1e3 * invocations as f64 * (turns * IN_A_TURN) as f64 / self.least_ms(&work, SAMPLES).await?)
    }

    async fn launch(
        &self,
        kernel: Kernel,
        params: Params,
        invocations: usize,
        sources: &[&GpuTensor],
        result: &GpuTensor,
    ) -> Result<Work> {
        let launch = Launch { kernel, params, workgroups: invocations.div_ceil(256), cost: SUBMIT_COST / 4.0 };
        let bindings = sources.iter().chain([&result]).map(|tensor| tensor.view().whole("a probe"));
        let bindings = bindings.collect::<Result<_>>()?;
        self.bind(sources, &[result], |builder| {
            builder.push(&launch, bindings);
            Ok(())
        })
        .await
    }

    /// Both results are exact.
    async fn require(work: &Work, result: &GpuTensor, want: &[f32]) -> Result<()> {
        work.submit().await?;
        let error = relative_error(result.download().await?.values(), want);
        if error == 0.0 { Ok(()) } else { Err(GpuError::Wrong(error)) }
    }
}
