//! The salience network's kernels against the reference and the CPU.

use descant_core::neural::{CpuNetwork, LOWEST_HZ, Model, Row, reference};
use descant_core::salience::{Batch, BatchOutput, Framer};
use descant_core::synth;
use descant_gpu::neural::GpuNetwork;
use descant_gpu::{Context, ContextOptions};
use descant_shaders::{Knob, Variants};
use pollster::block_on;

fn run(model: &Model, batch: &Batch, variants: Variants) -> BatchOutput {
    let options = ContextOptions { allow_software: true, default_limits: true };
    let context = block_on(Context::new(options)).unwrap().with_variants(variants).unwrap();
    let (network, mut output) = (block_on(GpuNetwork::new(&context, model)).unwrap(), BatchOutput::default());
    block_on(network.submit(batch, true).finish(&mut output)).unwrap();
    output
}

#[test]
fn every_variant_of_the_trunk_matches_the_reference() {
    let (model, mut batch) = (Model::built_in(), Batch::default());
    let mut framer = Framer::with_framing(model.framing(), 16_000).unwrap();
    framer.push(&synth::song(1, 1.2, 16_000).samples, &mut batch).unwrap();
    framer.finish(&mut batch);
    for (cells, lanes) in [(2, 256), (4, 256), (1, 256), (2, 128), (2, 64)] {
        let variants =
            Variants::default().with(Knob::NeuralCells, cells).unwrap().with(Knob::NeuralWorkgroup, lanes).unwrap();
        let worst = reference::worst_difference(&model, &batch, &run(&model, &batch, variants));
        assert!(worst < 1e-4, "{variants} is off by {worst}");
    }
}

#[test]
fn a_continued_recording_and_those_after_it_match_the_cpu() {
    let (model, mut batch) = (Model::built_in(), Batch::default());
    for (seed, seconds) in [(2, 4.0), (3, 0.0), (4, 0.5)] {
        let mut framer = Framer::with_framing(model.framing(), 16_000).unwrap();
        framer.push(&synth::song(seed, seconds, 16_000).samples, &mut batch).unwrap();
        if seed == 2 {
            batch.clear();
        }
        framer.finish(&mut batch);
    }
    assert!(batch.frames() < batch.starts().len());
    let (on_gpu, mut on_cpu) = (run(&model, &batch, Variants::default()), BatchOutput::default());
    CpuNetwork::new(model).run(&batch, true, &mut on_cpu);
    assert_eq!(Row::all(&on_gpu).len(), batch.frames());
    assert_eq!(on_gpu.dense.len(), on_cpu.dense.len());
    assert!(on_gpu.dense.iter().zip(&on_cpu.dense).all(|(gpu, cpu)| (gpu - cpu).abs() < 1e-4));
}

#[test]
fn clean_tones_get_the_cpus_exact_pitch_at_any_level() {
    let (model, mut batch) = (Model::built_in(), Batch::default());
    for (hz, gain) in [(82.0, 1.0), (223.0, 1e-6), (1510.0, 1e9)] {
        let mut framer = Framer::with_framing(model.framing(), 16_000).unwrap();
        framer
            .push(&synth::tone(hz, 0.3, 16_000).iter().map(|sample| sample * gain).collect::<Vec<_>>(), &mut batch)
            .unwrap();
        framer.finish(&mut batch);
    }
    let (on_gpu, mut on_cpu) = (run(&model, &batch, Variants::default()), BatchOutput::default());
    CpuNetwork::new(model).run(&batch, true, &mut on_cpu);
    let pitches = |output: &BatchOutput| Row::all(output).iter().map(|row| row.candidates[0].cents).collect::<Vec<_>>();
    let (on_gpu, on_cpu) = (pitches(&on_gpu), pitches(&on_cpu));
    assert_eq!([on_gpu.len(), on_cpu.len()], [batch.frames(); 2]);
    for (recording, hz) in [82.0, 223.0, 1510.0].into_iter().enumerate() {
        let middle = recording * batch.frames() / 3 + 11;
        let cents_off = (on_gpu[middle] - 36.0 * f32::log2(hz / LOWEST_HZ as f32)) / 0.03;
        assert!(
            cents_off.abs() < 1.0 && (on_gpu[middle] - on_cpu[middle]).abs() < 1e-3,
            "{hz} Hz is {cents_off} cents off"
        );
    }
}

#[test]
fn fusion_halves_the_bytes_of_a_kernel_for_each_layer() {
    let (model, options) = (Model::built_in(), ContextOptions { allow_software: true, default_limits: true });
    let context = block_on(Context::new(options)).unwrap().with_variants(Variants::default()).unwrap();
    let (dispatches, bytes) = block_on(GpuNetwork::new(&context, &model)).unwrap().counts(4096);
    let floats = |[bins, channels]: [usize; 2]| bins * channels;
    let unfused: usize = model.planes().iter().map(|plane| 4 * (floats(plane.input) + floats(plane.output))).sum();
    let pooling_and_readout = 3 * 4 * floats(model.planes()[3].output);
    assert!(
        dispatches <= 10 && bytes < 0.5 * (unfused + pooling_and_readout) as f64,
        "{dispatches} dispatches, {bytes} bytes"
    );
}
