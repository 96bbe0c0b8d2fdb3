//! The melody analysis on a device, against the reference.

mod common;

use std::sync::Arc;

use descant_core::salience::{Batch, BatchOutput, Framer, SaliencePlan, SalienceSettings, reference};
use descant_gpu::salience::GpuSalience;
use descant_gpu::{Context, GpuError};
use pollster::block_on;

fn song_batch(settings: SalienceSettings, seconds: f64) -> (Arc<SaliencePlan>, Batch) {
    let plan = Arc::new(SaliencePlan::new(settings).unwrap());
    let (mut framer, mut batch) = (Framer::new(&plan, 22_050).unwrap(), Batch::default());
    framer.push(&[0.0; 3000], &mut batch).unwrap();
    framer.push(&descant_core::synth::song(3, seconds, 22_050).samples, &mut batch).unwrap();
    framer.finish(&mut batch);
    (plan, batch)
}

fn run(context: &Context, plan: &Arc<SaliencePlan>, batch: &Batch, dense: bool) -> Result<BatchOutput, GpuError> {
    let mut output = BatchOutput::default();
    block_on(block_on(GpuSalience::new(context, plan.clone()))?.submit(batch, dense).finish(&mut output))?;
    Ok(output)
}

#[test]
fn matches_the_reference_at_every_transform_size() {
    let context = common::context();
    let sized = |frame_size, fft_size| SalienceSettings { frame_size, fft_size, min_hz: 200.0, ..Default::default() };
    let widest = SalienceSettings {
        min_hz: 10.0,
        max_hz: 7200.0,
        highest_partial_hz: 8000.0,
        max_peaks: 256,
        max_candidates: 32,
        ..sized(8192, 8192)
    };
    let narrowest =
        SalienceSettings { min_hz: 435.0, max_hz: 445.0, max_peaks: 1, max_candidates: 1, ..sized(999, 1024) };
    for settings in [
        Default::default(),
        SalienceSettings::paper(),
        sized(201, 256),
        sized(512, 512),
        sized(1500, 4096),
        widest,
        narrowest,
    ] {
        let (plan, batch) = song_batch(settings, 1.0);
        let output = run(&context, &plan, &batch, true).unwrap();
        assert_eq!(output.dense.len(), batch.starts().len() * plan.bins);
        let strays = reference::differing_frames(&plan, &batch, &output);
        assert!(strays.len() <= 2, "frames {strays:?} differ with {:?}", plan.settings);
    }
}

#[test]
fn splitting_and_repeating_change_nothing() {
    let (plan, batch) = song_batch(Default::default(), 3.0);
    let whole = run(&common::context(), &plan, &batch, true).unwrap();
    let cramped = common::cramped_context(1 << 16);
    assert_eq!(run(&cramped, &plan, &batch, true).unwrap(), whole);
    assert_eq!(run(&cramped, &plan, &batch, false).unwrap(), BatchOutput { dense: Vec::new(), ..whole });
}

#[test]
fn a_lost_device_is_a_typed_error_and_a_new_context_works() {
    let (plan, batch) = song_batch(Default::default(), 0.2);
    for context in [common::context(), common::cramped_context(1 << 20)] {
        let gpu = block_on(GpuSalience::new(&context, plan.clone())).unwrap();
        let mut before = BatchOutput::default();
        block_on(gpu.submit(&batch, false).finish(&mut before)).unwrap();
        context.device().destroy();
        for _ in 0..2 {
            let outcome = block_on(gpu.submit(&batch, false).finish(&mut BatchOutput::default()));
            assert!(matches!(outcome, Err(GpuError::Lost(_))), "{outcome:?}");
        }
        assert_eq!(run(&common::context(), &plan, &batch, false).unwrap(), before);
    }
}

#[test]
fn abandoned_work_leaves_the_context_usable() {
    let ((plan, batch), context) = (song_batch(Default::default(), 0.2), common::context());
    let before = run(&context, &plan, &batch, false).unwrap();
    drop(block_on(GpuSalience::new(&context, plan.clone())).unwrap().submit(&batch, false));
    assert_eq!(run(&context, &plan, &batch, false).unwrap(), before);
}
