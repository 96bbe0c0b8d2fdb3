//! Criterion benches of melody extraction on the CPU, for comparing one change with the next.

use criterion::{Criterion, Throughput};
use descant::{Device, Extractor, Samples, Settings, synth};

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    let mut group = criterion.benchmark_group("melody");
    group.throughput(Throughput::Elements(2100));
    for (name, settings, rate) in [
        ("neural", Settings::default(), 44_100),
        ("16k", Settings::classic(), 16_000),
        ("44k", Settings::classic(), 44_100),
        ("paper", Settings::paper(), 44_100),
    ] {
        let samples = synth::song(0, 21.0, rate).samples;
        let extractor = Extractor::new(settings.clone(), Device::Cpu).unwrap();
        group.bench_function(format!("extract_{name}"), |bencher| {
            bencher.iter(|| extractor.extract(&samples, rate).unwrap())
        });
        let candidates = extractor.analyze(Samples::new(&samples, rate)).unwrap().candidates;
        group.bench_function(format!("track_{name}"), |bencher| {
            bencher.iter(|| descant::track(&candidates, &settings.tracking).unwrap())
        });
    }
    group.finish();
    criterion.final_summary();
}
