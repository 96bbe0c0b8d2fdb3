//! Decides how prominent a contour must be to count as melody.

use super::contour::Contour;
use super::sliding::{SlidingMean, Slow};
use super::{TrackingSettings, hops};
use crate::salience::Candidates;

/// The threshold of prominence over time: the usual prominence of the leading contour, less a margin.
pub(super) fn thresholds(candidates: &Candidates, contours: &[Contour], settings: &TrackingSettings) -> Slow {
    let mut leaders: Vec<Option<&Contour>> = vec![None; candidates.frames()];
    for contour in contours {
        for leader in &mut leaders[contour.frames()] {
            if leader.is_none_or(|leader| contour.prominence > leader.prominence) {
                *leader = Some(contour);
            }
        }
    }
    let sliding = || SlidingMean::new(leaders.len(), hops(candidates, settings.voicing_window_ms));
    let (mut prominence, mut harmonicity) = (sliding(), sliding());
    let mut start = 0;
    for run in leaders.chunk_by(|a, b| a.map(std::ptr::from_ref) == b.map(std::ptr::from_ref)) {
        if let Some(leader) = run[0] {
            // Weighing each leader by its own strength keeps the accompaniment in the rests from lowering the mean.
            let weight = f64::from(leader.prominence).exp();
            prominence.add(start..start + run.len(), weight, weight);
            harmonicity.add(start..start + run.len(), f64::from(leader.harmonicity), weight);
        }
        start += run.len();
    }
    let margin = |harmonicity: f32| settings.voicing_margin + settings.solo_margin * harmonicity;
    prominence.means(f64::ln).combine(&harmonicity.means(|mean| mean * mean), |usual, solo| usual - margin(solo))
}

/// Drops the contours that lie too far under the threshold. A lone note stays, as its long decay may be what lowers it.
pub(super) fn drop_weak(contours: &mut [Contour], thresholds: &Slow, settings: &TrackingSettings) {
    for contour in contours {
        contour.margin = contour.prominence - thresholds.mean_over(contour.frames());
        contour.dropped = contour.margin < -settings.contour_margin && !contour.alone;
    }
}
