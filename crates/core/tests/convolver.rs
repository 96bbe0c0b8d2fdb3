//! The streaming convolver against plain convolution.

mod common;

use common::{assert_close, noise, refused};
use descant_core::convolver::{ConvolverSpec, CpuConvolver, reference};

/// Both channels with their tails, in blocks of the given lengths.
fn stream(convolver: &mut CpuConvolver, signals: &[Vec<f32>; 2], mut block: impl FnMut() -> usize) -> [Vec<f32>; 2] {
    let inputs = signals.clone().map(|signal| [signal, vec![0.0; convolver.tail_len()]].concat());
    let (len, mut start) = (inputs[0].len(), 0);
    let mut outputs = [vec![f32::NAN; len], vec![f32::NAN; len]];
    while start < len {
        let end = len.min(start + block());
        let mut blocks = outputs.each_mut().map(|output| &mut output[start..end]);
        convolver.process(&inputs.each_ref().map(|input| &input[start..end]), &mut blocks).unwrap();
        start = end;
    }
    outputs
}

#[test]
fn any_blocks_give_the_whole_convolution() {
    let mut random = fastrand::Rng::with_seed(1);
    for (index, taps) in [1, 2, 64, 65, 128, 129, 2048, 2049, 5000, 16_385, 70_001].into_iter().enumerate() {
        let (signals, filters) = ([1, 2].map(|seed| noise(&[700], seed)), [3, 4].map(|seed| noise(&[taps], seed)));
        let filters = &filters.each_ref().map(Vec::as_slice)[..1 + index % 2];
        let mut convolver = CpuConvolver::new(ConvolverSpec::new(filters, 2).unwrap()).unwrap();
        let got = stream(&mut convolver, &signals, || random.usize(0..200));
        for (channel, filter) in [filters[0], filters[index % 2]].into_iter().enumerate() {
            assert_close(&got[channel], &reference::convolve(&signals[channel], filter), (taps, channel));
        }

        convolver.process(&[&[f32::NAN; 20_001][..]; 2], &mut [&mut [0.0; 20_001], &mut [0.0; 20_001]]).unwrap();
        convolver.reset();
        assert!(stream(&mut convolver, &signals, || 30_000) == got, "{taps} taps after a reset");
    }
}

#[test]
fn a_stream_much_longer_than_its_filter_stays_right() {
    let (signals, filter) = ([1, 2].map(|seed| noise(&[30_000], seed)), noise(&[2500], 3));
    let mut convolver = CpuConvolver::new(ConvolverSpec::new(&[&filter], 2).unwrap()).unwrap();
    assert_close(&stream(&mut convolver, &signals, || 441)[1], &reference::convolve(&signals[1], &filter), "right");
}

#[test]
fn wrong_filters_and_blocks_are_refused_by_name() {
    let cases: [(&[&[f32]], _, _); 6] = [
        (&[&[1.0]], 3, "channels"),
        (&[], 1, "the number of filters"),
        (&[&[1.0], &[1.0]], 1, "the number of filters"),
        (&[&[]], 1, "the length of a filter"),
        (&[&[1.0], &[1.0, 2.0]], 2, "the length of a filter"),
        (&[&[1.0, f32::NAN]], 1, "a filter"),
    ];
    for (filters, channels, name) in cases {
        assert_eq!(refused(ConvolverSpec::new(filters, channels)), name, "{filters:?}");
    }
    let mut mono = CpuConvolver::new(ConvolverSpec::new(&[&[1.0]], 1).unwrap()).unwrap();
    assert_eq!(refused(mono.process(&[], &mut [&mut [0.0]])), "inputs");
    assert_eq!(refused(mono.process(&[&[0.0]], &mut [])), "outputs");
    assert_eq!(refused(mono.process(&[&[0.0]], &mut [&mut [0.0; 2]])), "the length of a block");
}
