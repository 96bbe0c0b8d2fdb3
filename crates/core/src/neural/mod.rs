//! Salience from a small network of log-harmonic convolutions.
//!
//! A [`FrontEnd`] turns frames into log spectra. The trunk, a stack of causal [`Plane`]s, turns those into a [`Row`]
//! for each frame: its likeliest pitches, and an embedding from which a head judges whether a melody sounds.
//! [`reference`](mod@reference) defines the trunk, [`CpuNetwork`] is the tuned path, and `descant-gpu` runs the same
//! [`Model`] in WGSL. `training/network.py` describes the same layers.

mod cpu;
mod front_end;
mod heads;
mod layers;
mod live;
mod model;
pub mod reference;
mod refine;
mod row;
mod voicer;
mod weights;

pub use cpu::{CpuNetwork, features};
pub use front_end::FrontEnd;
pub use layers::{Context, Plane, Series, Tap};
pub use live::{LiveMelody, LivePitch};
pub use model::Model;
pub use row::{Row, empty_salience};
pub use voicer::Voicer;

/// Bins of the log spectrum.
pub const INPUT_BINS: usize = 288;
/// The lowest of those, which are the pitches that the network can name.
pub const BINS: usize = 224;
/// The spacing of the bins.
pub const BINS_PER_OCTAVE: usize = 36;
/// The pitch of bin 0, C1.
pub const LOWEST_HZ: f64 = 32.703_195_662_574_83;
/// The time between frames.
pub const FRAME_SECONDS: f64 = 0.02;
/// A [`Row`] describes the frame this many before the newest that it has seen.
pub const LOOK_AHEAD: usize = 4;
/// Channels of the trunk.
pub const WIDTH: usize = 16;
/// Channels of a [`Series`].
pub const STATE: usize = 32;
