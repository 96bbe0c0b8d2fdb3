//! Everything that goes to the device's queue.

use std::sync::atomic::Ordering;

use crate::faults::IN_BROWSER;
use crate::{Context, Result};

/// wgpu keeps a copy of each write until a submission has carried it out, and a copy that finds no memory loses the
/// device. So writes are cut into pieces of this size, and no more than one such amount waits.
const STAGED_BYTES: usize = 32 << 20;
/// What a write counts for at least, so that small ones cannot pile up either.
const LEAST_STAGED_BYTES: usize = STAGED_BYTES / 256;

impl Context {
    /// Waits for all work submitted so far.
    pub async fn finish(&self) -> Result<()> {
        let submission = self.checked(|| self.send(None)).await?;
        if IN_BROWSER {
            let (sender, done) = futures_channel::oneshot::channel();
            self.queue().on_submitted_work_done(move || sender.send(()).unwrap_or(()));
            done.await.map_err(|error| self.lost(error))?;
        }
        self.checked(|| self.drive(submission)).await?
    }

    /// Submits the waiting writes, and then `encoder`.
    pub(crate) fn send(&self, encoder: Option<wgpu::CommandEncoder>) -> Option<wgpu::SubmissionIndex> {
        self.staged_bytes.store(0, Ordering::Relaxed);
        let submission = self.queue().submit(encoder.map(wgpu::CommandEncoder::finish));
        // A lost device reports no faults, but it alone refuses an empty submission. A browser numbers none.
        if !IN_BROWSER && submission.is_none() && self.queue().submit([]).is_none() {
            self.mark_lost("it was destroyed or reset");
        }
        submission
    }

    /// Writes `bytes` before any work that is submitted later.
    pub(crate) fn write(&self, buffer: &wgpu::Buffer, offset: u64, bytes: &[u8]) {
        for (piece, offset) in bytes.chunks(STAGED_BYTES).zip((offset..).step_by(STAGED_BYTES)) {
            self.queue().write_buffer(buffer, offset, piece);
            let counted = piece.len().max(LEAST_STAGED_BYTES);
            if self.staged_bytes.fetch_add(counted, Ordering::Relaxed) + counted >= STAGED_BYTES {
                self.send(None);
            }
        }
    }
}
