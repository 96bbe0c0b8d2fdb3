//! Buffers, and their reuse.

use std::ops::Deref;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use bytemuck::Pod;
use wgpu::BufferUsages;

use crate::Context;
use crate::context::lock;

pub(crate) const STORAGE: BufferUsages =
    BufferUsages::STORAGE.union(BufferUsages::COPY_SRC).union(BufferUsages::COPY_DST);
pub(crate) const READBACK: BufferUsages = BufferUsages::MAP_READ.union(BufferUsages::COPY_DST);

/// Buffers that are not in use, oldest first.
#[derive(Default)]
pub(crate) struct Pool {
    spare: Vec<wgpu::Buffer>,
    /// Buffers lent before the last [`discard`](Self::discard) are not taken back.
    generation: u64,
    lent_bytes: u64,
    peak_bytes: u64,
}

impl Pool {
    const MAX_BYTES: u64 = 512 << 20;
    const MAX_BUFFERS: usize = 256;

    pub(crate) fn discard(&mut self) {
        self.spare.clear();
        self.generation += 1;
    }
}

/// A buffer with any contents, which goes back to the pool when dropped. Queue order makes that safe as soon as the
/// work that uses it is submitted.
pub(crate) struct Pooled {
    buffer: wgpu::Buffer,
    pool: Arc<Mutex<Pool>>,
    generation: u64,
    retired: AtomicBool,
}

impl Pooled {
    /// Keeps the buffer out of the pool, as when a mapping of it was abandoned.
    pub(crate) fn retire(&self) {
        self.retired.store(true, Ordering::Relaxed);
    }
}

impl Deref for Pooled {
    type Target = wgpu::Buffer;

    fn deref(&self) -> &wgpu::Buffer {
        &self.buffer
    }
}

impl Drop for Pooled {
    fn drop(&mut self) {
        let mut pool = lock(&self.pool);
        pool.lent_bytes -= self.buffer.size();
        if pool.generation == self.generation && !*self.retired.get_mut() {
            pool.spare.push(self.buffer.clone());
            while pool.spare.len() > Pool::MAX_BUFFERS
                || pool.spare.iter().map(wgpu::Buffer::size).sum::<u64>() > Pool::MAX_BYTES
            {
                pool.spare.remove(0);
            }
        }
    }
}

impl Context {
    /// The most device memory that tensors, scratch and downloads have held at once since this was last asked. Tables
    /// and spare buffers are not counted.
    #[doc(hidden)]
    pub fn take_peak_bytes(&self) -> u64 {
        let pool = &mut *lock(&self.pool);
        std::mem::replace(&mut pool.peak_bytes, pool.lent_bytes)
    }

    /// A buffer of at least `floats`, which one binding must be able to hold.
    pub(crate) fn borrow_buffer(&self, floats: usize, usage: BufferUsages) -> Pooled {
        // Four sizes an octave let similar requests share buffers, and waste at most a fifth.
        let floats = floats.max(64);
        let size = 4 * floats.next_multiple_of(1 << (floats.ilog2() - 2)).min(self.binding_floats().max(floats)) as u64;
        let mut pool = lock(&self.pool);
        let (found, generation) =
            (pool.spare.iter().rposition(|spare| spare.size() == size && spare.usage() == usage), pool.generation);
        let spare = found.map(|index| pool.spare.remove(index));
        pool.lent_bytes += size;
        pool.peak_bytes = pool.peak_bytes.max(pool.lent_bytes);
        drop(pool);
        let (buffer, shareable) =
            spare.map_or_else(|| self.create_shareable(|| self.create_buffer(size, usage)), |spare| (spare, true));
        Pooled { buffer, pool: self.pool.clone(), generation, retired: AtomicBool::new(!shareable) }
    }

    /// What is bound in place of an absent operand.
    pub(crate) fn placeholder(&self) -> wgpu::Buffer {
        self.placeholder.get().cloned().unwrap_or_else(|| {
            let (buffer, shareable) = self.create_shareable(|| self.create_buffer(16, BufferUsages::STORAGE));
            if shareable { self.placeholder.get_or_init(|| buffer).clone() } else { buffer }
        })
    }

    /// A pooled storage buffer that starts with `values`.
    pub(crate) fn upload_pooled<T: Pod>(&self, values: &[T]) -> Pooled {
        let buffer = self.borrow_buffer(size_of_val(values) / 4, STORAGE);
        self.write(&buffer, 0, bytemuck::cast_slice(values));
        buffer
    }

    /// A read-only table.
    pub(crate) fn table<T: Pod>(&self, values: &[T]) -> wgpu::Buffer {
        self.filled(bytemuck::cast_slice(values), BufferUsages::STORAGE)
    }

    /// The parameters of kernels.
    pub(crate) fn uniform(&self, words: &[u32]) -> wgpu::Buffer {
        self.filled(bytemuck::cast_slice(words), BufferUsages::UNIFORM)
    }

    // Not `create_buffer_init`, which panics on a lost device.
    fn filled(&self, bytes: &[u8], usage: BufferUsages) -> wgpu::Buffer {
        let buffer = self.create_buffer(bytes.len().max(1).next_multiple_of(16) as u64, usage | BufferUsages::COPY_DST);
        self.write(&buffer, 0, bytes);
        buffer
    }

    pub(crate) fn create_buffer(&self, size: u64, usage: BufferUsages) -> wgpu::Buffer {
        self.device().create_buffer(&wgpu::BufferDescriptor {
            label: Some("descant"),
            size,
            usage,
            mapped_at_creation: false,
        })
    }
}
