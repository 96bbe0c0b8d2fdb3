//! The CPU and GPU analyses behind one interface, and the choice between them.

use std::sync::Arc;

use descant_core::salience::{Batch, BatchOutput, CpuSalience, SaliencePlan};

use crate::{Device, Result};

pub(super) type Outcome<T> = std::result::Result<T, descant_core::Error>;

pub(super) struct Engines {
    cpu: CpuSalience,
}

pub(super) struct Engine<'a>(&'a CpuSalience);

impl Engines {
    pub(super) fn new(plan: &Arc<SaliencePlan>, _device: Device) -> Result<Self> {
        Ok(Self { cpu: CpuSalience::new(plan.clone()) })
    }
    pub(super) fn choose(&self, _plan: &Arc<SaliencePlan>, _seconds: f64) -> Engine<'_> {
        Engine(&self.cpu)
    }
    pub(super) fn describe(&self) -> String {
        "CPU".into()
    }
}
impl<'a> Engine<'a> {
    pub(super) fn batch_frames(&self) -> usize {
        2048
    }
    pub(super) fn start(&self, batch: &'a Batch, dense: bool) -> (&'a CpuSalience, &'a Batch, bool) {
        (self.0, batch, dense)
    }
    pub(super) fn finish(started: (&CpuSalience, &Batch, bool), output: &mut BatchOutput) -> Outcome<()> {
        started.0.run(started.1, started.2, output);
        Ok(())
    }
}
