//! Brings results back without stalling the queue.

use futures_channel::oneshot;

use crate::buffers::{Pooled, READBACK};
use crate::pulse::Pulse;
use crate::{Context, Result};

/// A buffer, an offset in bytes, and a number of floats.
type Source<'a> = (&'a wgpu::Buffer, u64, usize);

/// Floats on their way back from the device.
pub(crate) struct Readback {
    values: Mapping,
    pulse: Mapping,
    pulse_number: f32,
    submission: Option<wgpu::SubmissionIndex>,
}

/// A staging buffer that is being mapped.
struct Mapping {
    staging: Pooled,
    bytes: u64,
    mapped: oneshot::Receiver<std::result::Result<(), wgpu::BufferAsyncError>>,
    unmapped: bool,
}

impl Context {
    /// Submits `encoder`, followed by a copy of each source.
    pub(crate) fn submit_and_read(&self, mut encoder: wgpu::CommandEncoder, sources: &[Source]) -> Readback {
        let pulse = Pulse::record(self, &mut encoder);
        let staged = [sources, &[pulse.place()]].map(|sources| self.stage(&mut encoder, sources));
        let submission = self.send(Some(encoder));
        let [values, pulse_mapping] = staged.map(|(staging, bytes)| Mapping::new(staging, bytes));
        Readback { values, pulse: pulse_mapping, pulse_number: pulse.number, submission }
    }

    /// Records copies of `sources` to one staging buffer. Returns the buffer and the bytes that they fill.
    fn stage(&self, encoder: &mut wgpu::CommandEncoder, sources: &[Source]) -> (Pooled, u64) {
        let staging = self.borrow_buffer(sources.iter().map(|(_, _, floats)| floats).sum(), READBACK);
        let mut bytes = 0;
        for &(source, offset, floats) in sources {
            encoder.copy_buffer_to_buffer(source, offset, &staging, bytes, 4 * floats as u64);
            bytes += 4 * floats as u64;
        }
        (staging, bytes)
    }
}

impl Readback {
    /// Waits for the floats, and lends them to `consume`.
    pub(crate) async fn read(self, context: &Context, consume: impl FnOnce(&[f32])) -> Result<()> {
        context.checked(|| context.drive(self.submission)).await??;
        if self.pulse.read(context, |floats| floats[0]).await? != self.pulse_number {
            return Err(context.mark_lost("its driver runs no kernels"));
        }
        self.values.read(context, consume).await
    }
}

impl Mapping {
    fn new(staging: Pooled, bytes: u64) -> Self {
        let (sender, mapped) = oneshot::channel();
        // Sending fails only when nobody waits any more.
        staging.map_async(wgpu::MapMode::Read, ..bytes, move |outcome| drop(sender.send(outcome)));
        Self { staging, bytes, mapped, unmapped: false }
    }

    async fn read<T>(mut self, context: &Context, consume: impl FnOnce(&[f32]) -> T) -> Result<T> {
        (&mut self.mapped).await.map_err(|error| context.lost(error))?.map_err(|error| context.lost(error))?;
        let result = consume(bytemuck::cast_slice(
            &self.staging.get_mapped_range(..self.bytes).map_err(|error| context.lost(error))?,
        ));
        context.checked(|| self.staging.unmap()).await?;
        self.unmapped = true;
        Ok(result)
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        if !self.unmapped {
            self.staging.retire();
        }
    }
}
