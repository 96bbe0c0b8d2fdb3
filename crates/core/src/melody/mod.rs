//! From pitch candidates to a melody.
//!
//! The neural method finds the likeliest path through its candidates, and its network judges the voicing.
//!
//! In the classic method, candidates are linked into contours, and each contour's characteristics give it a *prominence*. Voicing drops
//! contours that are noise or weak for their surroundings. Rounds of pitch mean, octave and outlier removal drop more,
//! and selection finds the best path through the rest. Every statistic is local, so a quiet verse is not judged
//! against a loud chorus.

mod characteristics;
mod cleanup;
mod contour;
mod curve;
pub(crate) mod path;
mod selection;
mod settings;
mod sliding;
mod voicing;

pub use curve::{Melody, Pitch};
pub use settings::{Method, ProminenceWeights, Settings, TrackingSettings};

use crate::Result;
use crate::salience::Candidates;

/// Follows the melody through `candidates`. It is cheap beside the analysis, so it can be rerun with other settings.
pub fn track(candidates: &Candidates, settings: &TrackingSettings) -> Result<Melody> {
    let (hop_seconds, duration_seconds) = (candidates.melody_hop_seconds, candidates.duration_seconds);
    settings.check(candidates.method)?;
    if candidates.method == Method::Neural {
        return Ok(Melody { hop_seconds, duration_seconds, frames: path::follow(candidates, settings) });
    }

    let mut contours = contour::find(candidates, settings);
    let thresholds = voicing::thresholds(candidates, &contours, settings);
    voicing::drop_weak(&mut contours, &thresholds, settings);
    let pitch_mean = cleanup::drop_octaves_and_outliers(candidates, &mut contours, settings);
    let frames = selection::select(candidates, &contours, &thresholds, &pitch_mean, settings);
    Ok(Melody { hop_seconds, duration_seconds, frames })
}

/// The number of hops nearest to `ms`.
fn hops(candidates: &Candidates, ms: f32) -> usize {
    (f64::from(ms) / 1000.0 / candidates.hop_seconds).round() as usize
}

/// The hop in ms.
fn hop_ms(candidates: &Candidates) -> f32 {
    (candidates.hop_seconds * 1000.0) as f32
}
