//! From samples to pitch candidates, by harmonic summation.
//!
//! A frame goes through four stages: its [spectrum](reference::spectrum), that spectrum's
//! [peaks](reference::spectral_peaks), the [salience](reference::salience) of every pitch, and the
//! [peaks of the salience](reference::candidates). [`reference`](mod@reference) defines them, [`CpuSalience`] is the
//! tuned path, and `descant-gpu` runs the same [`SaliencePlan`] in WGSL.

mod candidates;
mod cpu;
mod dense;
mod framer;
mod plan;
pub mod reference;
mod settings;

pub(crate) use candidates::in_range;
pub use candidates::{BatchOutput, Candidate, Candidates, FrameSummary, cents_from_hz, hz_from_cents};
pub use cpu::CpuSalience;
pub(crate) use cpu::{Spectrum, Transform};
pub use dense::DenseSalience;
pub use framer::{Batch, Framer, Framing};
pub use plan::{SaliencePlan, Tap};
pub use settings::SalienceSettings;
