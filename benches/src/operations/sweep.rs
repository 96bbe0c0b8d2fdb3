//! Checks `Auto`'s choice on the CPU against each algorithm, over a range of kernel sizes.

use descant_core::conv::check::Case;
use descant_core::conv::{Algorithm, CpuConv};

use super::Workload;
use crate::Result;
use crate::timing::time;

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

pub fn sweep() -> Result<()> {
    let mut worst: f64 = 1.0;
    println!("{:40}{:>10}{:>10}{:>10}   Auto (forward, ms)", "", "Direct", "Winograd", "Fft");
    for (shape, kernel) in
        SHAPES.into_iter().flat_map(|(shape, kernels)| kernels.iter().map(move |&kernel| (shape, kernel)))
    {
        let workload = Workload::ordinary(shape, kernel);
        let case = Case::new(workload.conv().ok_or("not a convolution")??, 0)?;
        let (mut output, chosen) = (case.poisoned().output, CpuConv::new(case.spec.clone())?.algorithm());
        let (mut least, mut auto) = (f64::MAX, f64::NAN);
        print!("{:40}", workload.name);
        for algorithm in [Algorithm::Direct, Algorithm::Winograd, Algorithm::Fft] {
            let Ok(mut conv) = CpuConv::new(case.spec.with_algorithm(algorithm)) else {
                print!("{:10}", "");
                continue;
            };
            let ms = time(|| Ok(conv.forward(case.input.values(), case.values(), &mut output)?))?.median_ms;
            (least, auto) = (least.min(ms), if algorithm == chosen { ms } else { auto });
            print!("{ms:10.3}");
        }
        println!("   {chosen:?}, {:.2} of the best", auto / least);
        worst = worst.max(auto / least);
    }
    println!("At worst, Auto takes {worst:.2} of the best algorithm's time.");
    Ok(())
}
