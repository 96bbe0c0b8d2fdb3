//! Checks `Auto`'s choice on the CPU against each algorithm, over a range of kernel sizes.

use descant_core::conv::check::Case;
use descant_core::conv::{Algorithm, CpuConv};
use descant_core::tensor::{TOLERANCE, relative_error};

use super::{Job, Operation};
use crate::Result;
use crate::results::{Device, Outcome, Report, Row};
use crate::timing::Meter;

const LONG: &[usize] = &[3, 5, 7, 9, 13, 17, 25, 33, 49, 65, 129, 257, 1025, 4097];
const SHAPES: [([usize; 6], &[usize]); 8] = [
    ([1, 3, 3, 2, 1, 4096], LONG),
    ([1, 1, 1, 1, 1, 1 << 20], LONG),
    ([1, 2, 16, 16, 1, 1 << 15], LONG),
    ([1, 2, 64, 64, 1, 1 << 12], LONG),
    ([1, 2, 32, 32, 32, 1 << 14], LONG),
    ([2, 2, 8, 8, 1, 128], &[3, 5, 7, 9, 15]),
    ([2, 4, 32, 32, 32, 56], &[3, 5, 7, 9, 15, 31]),
    ([3, 1, 4, 4, 1, 40], &[3, 5, 7, 9]),
];

/// Times the forward pass by each algorithm, as the peers `descant_direct`, `descant_winograd` and `descant_fft`. The
/// time of the one that `Auto` chooses is repeated as `descant_auto`. `progress` gets the rows of each workload.
pub async fn sweep(mut progress: impl FnMut(&[Row])) -> Result<Report> {
    let mut report = Report::new(Device::of(None), false);
    for (shape, kernel) in
        SHAPES.into_iter().flat_map(|(shape, kernels)| kernels.iter().map(move |&kernel| (shape, kernel)))
    {
        let mut operation = Operation::ordinary(shape, kernel);
        operation.name.insert_str(0, "sweep/");
        let case = Case::new(operation.conv().ok_or("not a convolution")??, 0)?;
        let (mut output, chosen) = (case.poisoned().output, CpuConv::new(case.spec.clone())?.algorithm());
        let (first, mut want) = (report.rows.len(), None);
        for algorithm in [Algorithm::Direct, Algorithm::Winograd, Algorithm::Fft] {
            let Ok(mut conv) = CpuConv::new(case.spec.with_algorithm(algorithm)) else { continue };
            conv.forward(case.input.values(), case.values(), &mut output)?;
            let error = relative_error(&output, want.get_or_insert_with(|| output.clone()));
            if error > 2.0 * TOLERANCE {
                return Err(format!("{}: {algorithm:?} differs from Direct by {error:.1e}", operation.name).into());
            }
            let forward = async || Ok(conv.forward(case.input.values(), case.values(), &mut output)?);
            let (timing, name) = (Meter::default().time(forward).await?, format!("{algorithm:?}"));
            let row = |peer: &str| Row {
                workload: operation.name.clone(),
                algorithm: Some(name.clone()),
                ..Row::new(&format!("descant_{}", peer.to_lowercase()), Outcome::Timed(timing))
            };
            report.rows.extend([row(&name)].into_iter().chain((algorithm == chosen).then(|| row("auto"))));
        }
        report.workloads.push(Job::Operation(operation).describe()?);
        progress(&report.rows[first..]);
    }
    Ok(report)
}
