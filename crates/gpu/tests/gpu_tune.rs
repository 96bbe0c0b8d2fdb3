//! The autotuner, its store, and the pipeline cache. No test depends on which right variant is the fastest.

mod common;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use common::roomy_context;
use descant_gpu::{Context, GpuError, Knob, Store, Trial, TuneOptions};
use descant_shaders::Kernel;
use pollster::block_on;

fn open(folder: &Path) -> Context {
    roomy_context(Some(Store::at(folder)))
}

fn tune(context: &mut Context, knob: Knob) -> Trial {
    let (options, mut trials) = (TuneOptions { budget: Duration::MAX, knobs: vec![knob] }, Vec::new());
    assert_eq!(block_on(context.tune(&options, |trial| trials.push(trial.clone()))).unwrap(), []);
    trials.remove(0)
}

/// Makes every mixing kernel wrong, unless it has 64 invocations.
fn spoil_mixing(kernel: &Kernel, source: String) -> String {
    match kernel {
        Kernel::Mix(mix) if mix.invocations() != 64 => source.replace("term < line", "term + params.points < line"),
        _ => source,
    }
}

/// Makes every transform wrong, unless its workgroup has 256 invocations.
fn spoil_peaks(kernel: &Kernel, source: String) -> String {
    match kernel {
        Kernel::SpectralPeaks(peaks) if peaks.fft.lanes() != 256 => source.replace("log2(", "log("),
        _ => source,
    }
}

fn file(folder: &Path, extension: &str) -> PathBuf {
    let mut paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.find(|path| path.extension().unwrap() == extension).unwrap()
}

fn replace(bytes: &[u8], from: &str, to: &str) -> Vec<u8> {
    let text = std::str::from_utf8(bytes).unwrap();
    assert!(text.contains(from), "{text}");
    text.replacen(from, to, 1).into_bytes()
}

#[test]
fn wrong_variants_get_no_time_and_the_winner_outlives_the_process_until_its_file_is_bad() {
    let folder = tempfile::tempdir().unwrap();
    let mut context = open(folder.path());
    context.rewrite_kernels(Some(spoil_mixing));
    let trial = tune(&mut context, Knob::MixWorkgroup);
    assert!(matches!(
        trial.outcomes[..],
        [(128, Err(GpuError::Wrong(_))), (64, Ok(_)), (256, Err(GpuError::Wrong(_)))]
    ));
    assert_eq!((trial.winner, context.variants()[Knob::MixWorkgroup]), (Some(64), 64));
    assert_eq!(open(folder.path()).variants(), context.variants());

    let path = file(folder.path(), "variants");
    let good = fs::read(&path).unwrap();
    let driver = context.device().adapter_info().driver_info;
    let bad_files = [
        replace(&good, "=64", "=256"),
        replace(&good, "store 1", "store 2"),
        replace(&good, "\nshaders ", "\nshaders 0"),
        replace(&good, &format!("{driver}\nshaders"), "another driver\nshaders"),
        good[..good.len() - 3].to_vec(),
        Vec::new(),
        vec![0xff; 999],
    ];
    for bytes in bad_files {
        fs::write(&path, bytes).unwrap();
        assert_eq!(Store::at(folder.path()).variants(&context), context.default_variants());
    }
    tune(&mut context, Knob::MixWorkgroup);
    assert_eq!(fs::read(&path).unwrap(), good);
}

#[test]
fn two_devices_that_tune_at_once_keep_each_others_winners() {
    let folder = tempfile::tempdir().unwrap();
    let faults = [(Knob::MixWorkgroup, spoil_mixing as fn(&Kernel, String) -> String), (Knob::PeaksRadix, spoil_peaks)];
    std::thread::scope(|scope| {
        for (knob, fault) in faults {
            let mut context = open(folder.path());
            context.rewrite_kernels(Some(fault));
            scope.spawn(move || tune(&mut context, knob));
        }
    });
    let variants = *open(folder.path()).variants();
    assert_eq!([variants[Knob::MixWorkgroup], variants[Knob::PeaksRadix]], [64, 4]);
}

#[test]
fn a_spent_budget_changes_nothing() {
    let mut context = roomy_context(None);
    let options = TuneOptions { budget: Duration::ZERO, ..TuneOptions::default() };
    assert_eq!(block_on(context.tune(&options, |trial| panic!("{trial}"))).unwrap(), Knob::ALL);
    assert_eq!(*context.variants(), context.default_variants());
}

#[test]
fn a_store_that_cannot_be_written_stops_tuning_and_nothing_else() {
    let occupied = tempfile::NamedTempFile::new().unwrap();
    let mut context = open(occupied.path());
    assert!(block_on(context.compile(&Kernel::Copy {})).unwrap());
    let options = TuneOptions { budget: Duration::MAX, knobs: vec![Knob::MixVector] };
    assert!(matches!(block_on(context.tune(&options, |_| ())), Err(GpuError::Store(_))));
}

#[test]
fn pipelines_are_stored_where_the_backend_allows_and_a_damaged_file_is_rebuilt() {
    let folder = tempfile::tempdir().unwrap();
    let context = open(folder.path());
    assert!(block_on(context.multiply_add_rate()).unwrap() > 0.0);
    if context.info().backend != wgpu::Backend::Vulkan {
        return assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
    }
    let path = file(folder.path(), "pipelines");
    let mut damaged = fs::read(&path).unwrap();
    assert!(block_on(open(folder.path()).multiply_add_rate()).is_ok());
    *damaged.last_mut().unwrap() ^= 1;
    fs::write(&path, &damaged).unwrap();
    assert!(block_on(open(folder.path()).multiply_add_rate()).is_ok());
    assert_ne!(fs::read(&path).unwrap(), damaged);
}
