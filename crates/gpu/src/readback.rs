//! Brings results back without stalling the queue.

use futures_channel::oneshot;

use crate::buffers::{Pooled, READBACK};
use crate::{Context, Result};

/// Floats on their way back from the device.
pub(crate) struct Readback {
    staging: Pooled,
    bytes: u64,
    mapped: oneshot::Receiver<std::result::Result<(), wgpu::BufferAsyncError>>,
    submission: Option<wgpu::SubmissionIndex>,
    unmapped: bool,
}

impl Context {
    /// Submits `encoder`, followed by a copy of each source: a buffer, an offset in bytes, and some floats.
    pub(crate) fn submit_and_read(
        &self,
        mut encoder: wgpu::CommandEncoder,
        sources: &[(&wgpu::Buffer, u64, usize)],
    ) -> Readback {
        let staging = self.borrow_buffer(sources.iter().map(|(_, _, floats)| floats).sum(), READBACK);
        let mut bytes = 0;
        for &(source, offset, floats) in sources {
            encoder.copy_buffer_to_buffer(source, offset, &staging, bytes, 4 * floats as u64);
            bytes += 4 * floats as u64;
        }
        let submission = self.send(Some(encoder));
        let (sender, mapped) = oneshot::channel();
        // Sending fails only when nobody waits any more.
        staging.map_async(wgpu::MapMode::Read, ..bytes, move |outcome| drop(sender.send(outcome)));
        Readback { staging, bytes, mapped, submission, unmapped: false }
    }
}

impl Readback {
    /// Waits for the floats, and lends them to `consume`.
    pub(crate) async fn read(mut self, context: &Context, consume: impl FnOnce(&[f32])) -> Result<()> {
        context.checked(|| context.drive(self.submission.take())).await??;
        (&mut self.mapped).await.map_err(|error| context.lost(error))?.map_err(|error| context.lost(error))?;
        consume(bytemuck::cast_slice(
            &self.staging.get_mapped_range(..self.bytes).map_err(|error| context.lost(error))?,
        ));
        context.checked(|| self.staging.unmap()).await?;
        self.unmapped = true;
        Ok(())
    }
}

impl Drop for Readback {
    fn drop(&mut self) {
        if !self.unmapped {
            self.staging.retire();
        }
    }
}
