//! A kernel of a melody analysis, with the bindings that every batch shares.

use std::sync::Arc;

use descant_shaders::Kernel;

use crate::Context;
use crate::buffers::Pooled;
use crate::dispatch::Dispatch;
use crate::params::Params;
use crate::pipelines::Pipeline;
use crate::tensor::Binding;

pub(crate) struct Stage {
    pipeline: Arc<Pipeline>,
    /// Its parameters and then its table, where it has them.
    constants: Vec<wgpu::Buffer>,
}

impl Stage {
    pub(crate) fn new(context: &Context, kernel: &Kernel, params: &Params, table: Option<wgpu::Buffer>) -> Self {
        let pipeline = context.pipeline(kernel);
        let params = (!pipeline.fields.is_empty()).then(|| context.uniform(&params.words(&pipeline.fields)));
        Self { pipeline, constants: params.into_iter().chain(table).collect() }
    }

    /// A launch of this kernel, or of a twin with the same parameters.
    pub(crate) fn dispatch<'a>(
        &self,
        context: &Context,
        twin: Option<&Pipeline>,
        buffers: impl IntoIterator<Item = &'a Pooled>,
        workgroups: usize,
    ) -> Dispatch {
        let own = self.constants.iter().map(Binding::from);
        let bindings: Vec<Binding> = own.chain(buffers.into_iter().map(|buffer| (&**buffer).into())).collect();
        Dispatch::new(context, twin.unwrap_or(&self.pipeline), &bindings, workgroups)
    }
}
