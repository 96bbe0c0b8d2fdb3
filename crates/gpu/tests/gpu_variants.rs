//! Every variant of every kernel, against the reference.

mod common;

use std::sync::Arc;

use common::{assert_close, noise, poisoned, roomy_context, run_conv, submit, upload};
use descant_core::conv::check::Case;
use descant_core::conv::{Algorithm, ConvOptions, ConvSpec};
use descant_core::fft::{self, FftKind, FftSpec};
use descant_core::harmonic::{Harmonics, Scale};
use descant_core::salience::{self, Batch, BatchOutput, Framer, SaliencePlan, SalienceSettings};
use descant_core::tensor::TOLERANCE;
use descant_gpu::conv::GpuConv;
use descant_gpu::fft::GpuFft;
use descant_gpu::salience::GpuSalience;
use descant_gpu::{Context, Knob, Variants};
use pollster::block_on;

fn check_conv(context: &Context, spec: descant_core::Result<ConvSpec>, algorithm: Algorithm) {
    let case = Case::new(spec.unwrap(), 1).unwrap();
    let error = run_conv(context, &case, algorithm).error(&case.reference());
    assert!(error < TOLERANCE, "an error of {error} with {} in {:?}", context.variants(), case.spec);
}

fn check_direct(context: &Context, taps: usize, algorithm: Algorithm) {
    let (harmonics, options) = (Harmonics::log(2, 3.3), ConvOptions::new().padding(2));
    check_conv(context, ConvSpec::harmonic(&[2, 19, 5, 21], &[35, 19, 2, taps], harmonics, &options), algorithm);
}

fn check_fft(context: &Context) {
    for (kind, shape, dims) in [(FftKind::Rfft, &[3, 2048][..], 1), (FftKind::Fft, &[1, 32, 360, 2], 2)] {
        let (spec, input) = (FftSpec::new(kind, shape, dims).unwrap(), noise(shape, 1));
        let output = poisoned(context, spec.output_shape());
        drop(submit(block_on(GpuFft::new(context, spec.clone())).unwrap().bind(&upload(context, &input), &output)));
        assert_close(&output, &fft::reference::fft(&spec, input.values()), context.variants());
    }
}

fn check_salience(context: &Context) {
    let small = SalienceSettings { frame_size: 201, fft_size: 256, min_hz: 200.0, ..Default::default() };
    for settings in [SalienceSettings::default(), small] {
        let plan = Arc::new(SaliencePlan::new(settings).unwrap());
        let (mut framer, mut batch) = (Framer::new(&plan, 16_000).unwrap(), Batch::default());
        framer.push(&descant_core::synth::song(3, 0.6, 16_000).samples, &mut batch).unwrap();
        framer.finish(&mut batch);
        let (gpu, mut output) = (block_on(GpuSalience::new(context, plan.clone())).unwrap(), BatchOutput::default());
        block_on(gpu.submit(&batch, false).finish(&mut output)).unwrap();
        let strays = salience::reference::differing_frames(&plan, &batch, &output);
        assert!(strays.len() <= 2, "frames {strays:?} differ with {}", context.variants());
    }
}

#[test]
fn every_value_of_every_knob_matches_the_reference() {
    let (base, options) = (roomy_context(None), ConvOptions::new().padding(3));
    for (knob, variants) in Variants::default().neighbours() {
        // Lavapipe has everything. Another adapter may lack subgroups.
        if !base.supports(&variants) && !base.info().name.contains("llvmpipe") {
            continue;
        }
        let context = &base.with_variants(variants).unwrap();
        match knob {
            Knob::Winograd => [3, 4, 7].into_iter().for_each(|taps| check_direct(context, taps, Algorithm::Winograd)),
            Knob::ProductChannels | Knob::ProductWorkgroup => {
                [Algorithm::Direct, Algorithm::Winograd]
                    .into_iter()
                    .for_each(|algorithm| check_direct(context, 3, algorithm));
            }
            Knob::GradientChannels | Knob::GradientWorkgroup => check_direct(context, 3, Algorithm::Direct),
            Knob::FftRadix | Knob::FftWorkgroup => {
                check_fft(context);
                check_conv(context, ConvSpec::new(&[2, 3, 36, 20], &[2, 3, 5, 5], &options), Algorithm::Fft);
            }
            Knob::MixTile | Knob::MixVector | Knob::MixWorkgroup => {
                check_conv(context, ConvSpec::new(&[19, 3, 10], &[9, 3, 5], &options), Algorithm::Fft);
            }
            Knob::PeaksRadix => check_salience(context),
            Knob::Subgroups => {
                check_salience(context);
                let mixed = Harmonics::mixed(Scale::Linear, 2);
                check_conv(
                    context,
                    ConvSpec::harmonic(&[2, 2, 9, 50], &[3, 2, 2, 1], mixed, &options),
                    Algorithm::Direct,
                );
            }
            // `gpu_neural.rs` covers these.
            Knob::NeuralCells | Knob::NeuralWorkgroup => {}
            // It changes no kernel, and the next test covers it.
            Knob::DirectCost => {}
            _ => panic!("{knob:?} has no check"),
        }
    }
}

#[test]
fn variants_steer_the_choice_of_algorithm() {
    let base = roomy_context(None);
    let choice = |knob, value, spec: &ConvSpec| {
        let context = base.with_variants(Variants::default().with(knob, value).unwrap()).unwrap();
        block_on(GpuConv::new(&context, spec.clone())).unwrap().algorithm()
    };
    let line = ConvSpec::new(&[8, 16, 16_384], &[16, 16, 17], &ConvOptions::new()).unwrap();
    assert_eq!([12, 800].map(|cost| choice(Knob::DirectCost, cost, &line)), [Algorithm::Direct, Algorithm::Fft]);
    let harmonic =
        ConvSpec::harmonic(&[4, 16, 64, 64], &[32, 16, 5, 5], Harmonics::linear(1), &ConvOptions::new()).unwrap();
    assert_eq!([0, 4].map(|size| choice(Knob::Winograd, size, &harmonic)), [Algorithm::Direct, Algorithm::Winograd]);
}

#[test]
fn deeper_tiles_in_more_workgroup_memory_match_the_reference() {
    let base = roomy_context(None);
    let variants = base.default_variants().with(Knob::Winograd, 4).unwrap();
    assert!(variants.workgroup_bytes() > Variants::PORTABLE_WORKGROUP_BYTES);
    check_direct(&base.with_variants(variants).unwrap(), 3, Algorithm::Winograd);
}

#[test]
fn variants_beyond_the_device_are_refused() {
    let context = common::context();
    for variants in
        [Variants::default().with(Knob::Subgroups, 1).unwrap(), Variants::default().with_workgroup_bytes(1 << 15)]
    {
        assert!(context.with_variants(variants).is_err_and(|error| error.to_string().contains("features and limits")));
    }
    assert_eq!(Variants::default().with(Knob::FftRadix, 5), None);
}
