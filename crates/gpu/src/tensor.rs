//! Arrays that stay on the device.

use std::ops::Range;
use std::sync::Arc;

use descant_core::Error;
use descant_core::tensor::{Tensor, TensorView, check_len, element_count};

use crate::buffers::{Pooled, STORAGE};
use crate::{Context, Result};

/// A row-major array of `f32` on a device, in as many buffers as its size needs. Clones share the values.
///
/// WGSL promises nothing about NaN or infinity. Uploads refuse them, and results are unspecified if a tensor holds one.
#[derive(Clone)]
pub struct GpuTensor {
    context: Context,
    shape: Vec<usize>,
    shards: Arc<[Shard]>,
}

/// As much of a tensor as one binding holds.
struct Shard {
    buffer: wgpu::Buffer,
    /// Where it starts in the buffer, in bytes.
    offset: u64,
    values: Range<usize>,
    /// The pool's loan of the buffer. A caller's own buffer has none.
    loan: Option<Pooled>,
}

impl GpuTensor {
    /// A tensor for a result to be written to. Until then its values are unspecified.
    pub async fn empty(context: &Context, shape: &[usize]) -> Result<Self> {
        context.checked(|| Self::allocate(context, shape)).await?
    }

    /// Copies `tensor` to the device.
    pub async fn upload<'a>(context: &Context, tensor: impl Into<TensorView<'a>>) -> Result<Self> {
        let tensor = tensor.into();
        let uploaded = Self::empty(context, tensor.shape()).await?;
        uploaded.write(tensor.values()).await?;
        Ok(uploaded)
    }

    /// The start of the caller's `buffer` as a tensor, with no copy. It needs `STORAGE` usage, and `COPY_SRC` or
    /// `COPY_DST` to be downloaded or written.
    pub fn from_buffer(context: &Context, shape: &[usize], buffer: &wgpu::Buffer) -> Result<Self> {
        let len = element_count("the tensor", shape)?;
        if buffer.size() < 4 * len as u64 || !buffer.usage().contains(wgpu::BufferUsages::STORAGE) {
            let given = format_args!("{} bytes of {:?}", buffer.size(), buffer.usage());
            return Err(Error::parameter(
                "buffer",
                format_args!("at least {} bytes with STORAGE usage", 4 * len as u64),
                given,
            )
            .into());
        }
        Ok(Self::build(context, shape, len, |values| Shard {
            buffer: buffer.clone(),
            offset: 4 * values.start as u64,
            values,
            loan: None,
        }))
    }

    /// Makes a tensor within a call that already captures the device's faults.
    pub(crate) fn allocate(context: &Context, shape: &[usize]) -> Result<Self> {
        Ok(Self::build(context, shape, element_count("the tensor", shape)?, |values| {
            let loan = context.borrow_buffer(values.len(), STORAGE);
            Shard { buffer: loan.clone(), offset: 0, values, loan: Some(loan) }
        }))
    }

    fn build(context: &Context, shape: &[usize], len: usize, shard: impl Fn(Range<usize>) -> Shard) -> Self {
        let size = context.binding_floats();
        let shards = (0..len).step_by(size).map(|start| shard(start..len.min(start + size))).collect();
        Self { context: context.clone(), shape: shape.to_vec(), shards }
    }

    /// The size of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The device that holds it.
    pub fn context(&self) -> &Context {
        &self.context
    }

    /// The number of values.
    pub(crate) fn len(&self) -> usize {
        self.shards.last().map_or(0, |shard| shard.values.end)
    }

    /// Refuses a tensor that is neither of `shape` nor flat with as many values.
    pub(crate) fn check_shape(&self, name: &'static str, shape: &[usize]) -> Result<()> {
        if self.shape.len() > 1 && self.shape != shape {
            return Err(Error::parameter(
                name,
                format_args!("of shape {shape:?}"),
                format_args!("of shape {:?}", self.shape),
            )
            .into());
        }
        Ok(check_len(name, self.len(), shape)?)
    }

    /// Replaces the values, before any work that is submitted later.
    pub async fn write(&self, values: &[f32]) -> Result<()> {
        check_len("values", values.len(), &self.shape)?;
        check_finite(values)?;
        self.context.checked(|| self.write_unchecked(values)).await
    }

    /// Replaces the first values.
    pub(crate) fn write_unchecked(&self, values: &[f32]) {
        for (shard, values) in self.shards.iter().zip(values.chunks(self.context.binding_floats())) {
            self.context.write(&shard.buffer, shard.offset, bytemuck::cast_slice(values));
        }
    }

    /// Copies it back, after all work submitted so far.
    pub async fn download(&self) -> Result<Tensor> {
        let (context, mut tensor) = (&self.context, Tensor::zeros(&self.shape)?);
        for shard in self.shards.iter() {
            let encoder = || context.device().create_command_encoder(&Default::default());
            let source = (&shard.buffer, shard.offset, shard.values.len());
            let readback = context.checked(|| context.submit_and_read(encoder(), &[source])).await?;
            readback.read(context, |values| tensor.values_mut()[shard.values.clone()].copy_from_slice(values)).await?;
        }
        Ok(tensor)
    }

    /// Keeps its buffers out of the pool for good.
    pub(crate) fn retire(&self) {
        self.shards.iter().filter_map(|shard| shard.loan.as_ref()).for_each(Pooled::retire);
    }

    pub(crate) fn shares_memory_with(&self, other: &Self) -> bool {
        self.shards.iter().any(|ours| other.shards.iter().any(|theirs| ours.buffer == theirs.buffer))
    }

    pub(crate) fn view(&self) -> View<'_> {
        View { tensor: self, offset: 0 }
    }
}

/// Refuses NaN and infinity.
pub(crate) fn check_finite(values: &[f32]) -> Result<()> {
    // A fold with no early exit is vectorised; the search runs only for bad values.
    if values.iter().fold(true, |all, value| all & value.is_finite()) {
        return Ok(());
    }
    let index = values.iter().take_while(|value| value.is_finite()).count();
    Err(Error::parameter("a value sent to the GPU", "finite", format_args!("{} at index {index}", values[index]))
        .into())
}

/// A tensor from some value on.
#[derive(Clone, Copy)]
pub(crate) struct View<'a> {
    pub(crate) tensor: &'a GpuTensor,
    offset: usize,
}

/// One binding's worth of a view.
#[derive(Clone)]
pub(crate) struct Window {
    pub(crate) binding: Binding,
    /// The view's index of its first value, which is negative if the view starts later.
    pub(crate) base: isize,
    pub(crate) len: usize,
}

/// A range of a buffer.
#[derive(Clone)]
pub(crate) struct Binding {
    pub(crate) buffer: wgpu::Buffer,
    pub(crate) bytes: Range<u64>,
}

impl From<&wgpu::Buffer> for Binding {
    fn from(buffer: &wgpu::Buffer) -> Self {
        Self { buffer: buffer.clone(), bytes: 0..buffer.size() }
    }
}

impl View<'_> {
    pub(crate) fn skip(self, values: usize) -> Self {
        Self { offset: self.offset + values, ..self }
    }

    /// The windows that hold any of `range`.
    pub(crate) fn windows(&self, range: Range<usize>) -> Vec<Window> {
        let overlaps = |shard: &&Shard| {
            shard.values.start < self.offset + range.end && self.offset + range.start < shard.values.end
        };
        let window = |shard: &Shard| Window {
            binding: Binding {
                buffer: shard.buffer.clone(),
                bytes: shard.offset..shard.offset + 4 * shard.values.len() as u64,
            },
            base: shard.values.start as isize - self.offset as isize,
            len: shard.values.len(),
        };
        self.tensor.shards.iter().filter(overlaps).map(window).collect()
    }

    /// The binding of a tensor that must fit one.
    pub(crate) fn whole(&self, name: &'static str) -> Result<Binding> {
        let limit = self.tensor.context.binding_floats();
        Error::check_range(name, self.tensor.len(), 1..=limit)?;
        Ok(self.windows(0..1).remove(0).binding)
    }
}

/// Cuts `count` slabs into runs that each touch as few windows as they can. Each view comes with the size of its slabs.
pub(crate) fn runs(count: usize, views: &[(View, usize)]) -> Vec<Range<usize>> {
    let mut cuts = vec![0, count];
    for (view, slab) in views {
        let edges = view.windows(0..count * slab).into_iter().skip(1).map(|window| window.base as usize);
        cuts.extend(edges.flat_map(|edge| [edge / slab, edge.div_ceil(*slab)]));
    }
    cuts.sort_unstable();
    cuts.dedup();
    cuts.windows(2).map(|pair| pair[0]..pair[1]).collect()
}
