//! Fourier transforms against their reference.

mod common;

use common::{assert_close, noise, refused, run_poisoned};
use descant_core::fft::{CpuFft, FftKind, FftSpec, MAX_LENGTH, reference};

fn check_every_kind(axes: &[usize], ndim: usize) {
    let (&len, leading) = axes.split_last().unwrap();
    let ends: [(_, &[usize]); 4] = [
        (FftKind::Fft, &[len, 2]),
        (FftKind::Ifft, &[len, 2]),
        (FftKind::Rfft, &[len]),
        (FftKind::Irfft { len }, &[len / 2 + 1, 2]),
    ];
    for (kind, end) in ends {
        let spec = FftSpec::new(kind, &[leading, end].concat(), ndim).unwrap();
        let (input, mut fft) = (noise(spec.input_shape(), 1), CpuFft::new(spec.clone()).unwrap());
        let got = run_poisoned(spec.output_shape(), |output| fft.run(&input, output));
        assert_close(&got, &reference::fft(&spec, &input), &spec);
    }
}

#[test]
fn the_reference_has_numpys_sign() {
    let spec = FftSpec::new(FftKind::Rfft, &[4], 1).unwrap();
    assert_close(&reference::fft(&spec, &[1.0, 2.0, 3.0, 4.0]), &[10.0, 0.0, -2.0, 2.0, -2.0, 0.0], &spec);
}

#[test]
fn random_shapes_match_the_reference() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..60 {
        let ndim = random.usize(1..=3);
        let mut axes: Vec<_> = (0..random.usize(0..=2)).map(|_| random.usize(1..=3)).collect();
        axes.extend((0..ndim).map(|_| random.usize(1..=[300, 40, 12][ndim - 1])));
        check_every_kind(&axes, ndim);
    }
}

#[test]
fn tiny_prime_and_threaded_shapes_match_the_reference() {
    let shapes: [(&[usize], _); 8] = [
        (&[1], 1),
        (&[2], 1),
        (&[5, 1, 1], 3),
        (&[1009], 1),
        (&[301, 128], 1),
        (&[150, 230], 2),
        (&[2, 17, 31, 66], 3),
        (&[70, 16, 31], 2),
    ];
    for (axes, ndim) in shapes {
        check_every_kind(axes, ndim);
    }
}

#[test]
fn wrong_shapes_are_refused_by_name() {
    let cases: [(_, &[usize], _, _); 9] = [
        (FftKind::Fft, &[4, 2], 0, "ndim"),
        (FftKind::Fft, &[4, 2], 2, "input"),
        (FftKind::Ifft, &[4, 3], 1, "input"),
        (FftKind::Rfft, &[0, 4], 1, "input"),
        (FftKind::Rfft, &[usize::MAX, 4], 1, "input"),
        (FftKind::Rfft, &[1 << 30, 1], 1, "output"),
        (FftKind::Rfft, &[MAX_LENGTH + 1], 1, "the length of a transformed axis"),
        (FftKind::Irfft { len: 8 }, &[4, 2], 1, "input"),
        (FftKind::Irfft { len: 0 }, &[1, 2], 1, "length"),
    ];
    for (kind, shape, ndim, name) in cases {
        assert_eq!(refused(FftSpec::new(kind, shape, ndim)), name, "{kind:?} of {shape:?}");
    }
    let mut fft = CpuFft::new(FftSpec::new(FftKind::Rfft, &[4], 1).unwrap()).unwrap();
    assert_eq!(refused(fft.run(&[0.0; 3], &mut [0.0; 6])), "input");
    assert_eq!(refused(fft.run(&[0.0; 4], &mut [0.0; 4])), "output");
}
