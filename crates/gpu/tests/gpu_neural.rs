//! The salience network's kernels against the reference and the CPU.

use descant_core::neural::{CpuNetwork, Model, Row, reference};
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
    for (cells, lanes) in [(4, 64), (4, 256), (2, 128), (1, 64)] {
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
    assert!(on_gpu.dense.iter().zip(&on_cpu.dense).all(|(gpu, cpu)| (gpu - cpu).abs() < 1e-4));
}
