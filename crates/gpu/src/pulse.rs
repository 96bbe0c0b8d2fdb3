//! Proves with every download that the device still runs kernels.
//!
//! A broken or half-reset driver can drop its dispatches and report nothing. Results would then be zeros, or the
//! plausible leftovers of a reused buffer. So each download ends with a kernel that copies a number never used before.

use std::sync::atomic::{AtomicU32, Ordering};

use descant_shaders::Kernel;
use wgpu::BufferUsages;

use crate::Context;
use crate::buffers::{Pooled, STORAGE};
use crate::dispatch::Dispatch;
use crate::tensor::Binding;

pub(crate) struct Pulse {
    pub(crate) number: f32,
    result: Pooled,
    /// It must stay out of the pool until the kernel is submitted.
    _source: Pooled,
}

impl Pulse {
    pub(crate) fn record(context: &Context, encoder: &mut wgpu::CommandEncoder) -> Self {
        static NUMBER: AtomicU32 = AtomicU32::new(0);
        // Floats hold whole numbers exactly up to 2^24, long after any buffer has been rewritten.
        let number = (NUMBER.fetch_add(1, Ordering::Relaxed) % (1 << 24) + 1) as f32;
        // The source is also the kernel's parameters, of which the first is the count of vectors to copy.
        let words = [1, number.to_bits(), 0, 0];
        let source = context.borrow_buffer(words.len(), STORAGE | BufferUsages::UNIFORM);
        context.write(&source, 0, bytemuck::cast_slice(&words));
        let result = context.borrow_buffer(words.len(), STORAGE);
        let bindings = [&source, &source, &result].map(|buffer| Binding::from(&**buffer));
        Dispatch::record([&Dispatch::new(context, &context.pipeline(&Kernel::Copy {}), &bindings, 1)], encoder);
        Self { number, result, _source: source }
    }

    /// Where [`number`](Self::number) is once the kernel has run: a buffer, an offset in bytes, and one float.
    pub(crate) fn place(&self) -> (&wgpu::Buffer, u64, usize) {
        (&self.result, 4, 1)
    }
}
