//! Whole jobs under `Device::Auto`, on a software adapter that the policy is told is fast.

use descant_gpu::{Context, ContextOptions};
use pollster::block_on;

use super::*;
use crate::{Analysis, Device, Extractor, Samples, Settings, synth};

const RATE: u32 = 16_000;

fn adapter() -> Context {
    block_on(Context::new(ContextOptions { allow_software: true, default_limits: true })).unwrap()
}

struct Rig {
    extractor: Extractor,
    auto: Arc<Auto>,
    context: Context,
    song: Vec<f32>,
    on_cpu: Analysis,
}

impl Rig {
    /// An extractor whose GPU is open and unproven.
    fn new(settings: Settings, context: Context) -> Self {
        let song = synth::song(1, 3.0, RATE).samples;
        let on_cpu = Extractor::new(settings.clone(), Device::Cpu).unwrap().analyze(Samples::new(&song, RATE)).unwrap();
        let extractor = Extractor::new(settings, Device::Auto).unwrap();
        let auto = extractor.engines.auto().unwrap().clone();
        auto.adopt(block_on(Gpu::new(&context, &auto.plan)).unwrap());
        Self { extractor, auto, context, song, on_cpu }
    }

    fn analyze(&self) -> Analysis {
        self.extractor.analyze(Samples::new(&self.song, RATE)).unwrap()
    }

    fn analyze_async(&self) -> Analysis {
        block_on(self.extractor.analyze_async(Samples::new(&self.song, RATE))).unwrap()
    }

    /// Runs the job on which the GPU is tried, and waits for the trial.
    fn try_gpu(&self) {
        assert_eq!(self.analyze(), self.on_cpu);
        // The trial holds the only other reference, besides the extractor's.
        while Arc::strong_count(&self.auto) > 2 {
            std::thread::sleep(std::time::Duration::from_millis(5));
        }
    }

    /// Starts the policy afresh with times by which the GPU gets every batch.
    fn favour_gpu(&self) {
        let mut policy = self.auto.policy();
        *policy = Policy::default();
        policy.expect(0.0, 1);
        policy.opened();
        let frames = policy.cpu_finished(1000, 1e6).unwrap();
        let turn = policy.begin_trial(frames).unwrap();
        policy.trial_passed(&turn, 1.0, 1e6);
        policy.leave_queue(&turn);
    }
}

#[test]
fn a_good_gpu_passes_its_trial_and_can_take_the_work() {
    for settings in [Settings::default(), Settings::classic()] {
        let rig = Rig::new(settings.clone(), adapter());
        rig.extractor.extract(&[0.0; 5 * RATE as usize], RATE).unwrap();
        assert_eq!((rig.auto.status(), Arc::strong_count(&rig.auto)), (GpuStatus::Unproven, 2));
        rig.try_gpu();
        assert_eq!((rig.auto.policy().stage(), rig.auto.take_fault()), (Stage::Proven, None));

        rig.favour_gpu();
        let on_gpu = Extractor::new(settings, Device::Shared(rig.context.clone())).unwrap();
        let frames = |analysis: Analysis| analysis.melody.frames;
        let want = frames(on_gpu.analyze(Samples::new(&rig.song, RATE)).unwrap());
        for got in [frames(rig.analyze()), frames(rig.analyze_async())] {
            let same = got.iter().zip(&want).filter(|(got, want)| (got.hz - want.hz).abs() < 0.1).count();
            assert!(got.len() == want.len() && same >= want.len() * 98 / 100);
            assert_eq!(rig.auto.status(), GpuStatus::Used(rig.context.info()));
        }
    }
}

#[test]
fn a_gpu_that_computes_wrongly_never_gets_work() {
    let context = adapter();
    context.rewrite_kernels(Some(|_, source| source.replace("params.lowest_cents", "100.0")));
    let rig = Rig::new(Settings::classic(), context);
    rig.try_gpu();
    assert!(matches!(rig.extractor.take_gpu_fault(), Some(crate::Error::Gpu(GpuError::Wrong(_)))));
    assert_eq!((rig.analyze(), rig.extractor.device_used()), (rig.on_cpu.clone(), "CPU".into()));
    assert!(rig.extractor.take_gpu_fault().is_none());
}

#[test]
fn the_cpu_redoes_the_batch_of_a_gpu_that_is_lost() {
    for analyze in [Rig::analyze, Rig::analyze_async] {
        let rig = Rig::new(Settings::default(), adapter());
        rig.favour_gpu();
        rig.context.device().destroy();
        assert_eq!(analyze(&rig), rig.on_cpu);
        assert!(matches!(rig.auto.take_fault(), Some(GpuError::Lost(_))));
    }
}

#[test]
fn the_cpu_redoes_the_batch_of_a_gpu_that_stops_computing() {
    let rig = Rig::new(Settings::classic(), adapter());
    rig.favour_gpu();
    rig.extractor.extract(&synth::song(2, 3.0, RATE).samples, RATE).unwrap();
    assert!(rig.extractor.device_used().starts_with("CPU and "));
    rig.context.rewrite_kernels(Some(|_, source| source.replace("index < params.count", "index > params.count")));
    assert_eq!(rig.analyze(), rig.on_cpu);
    assert!(rig.auto.take_fault().unwrap().to_string().contains("runs no kernels"));
}

#[test]
fn a_dropped_call_leaves_the_queue() {
    let rig = Rig::new(Settings::classic(), adapter());
    rig.favour_gpu();
    let batch = rig.extractor.stream(RATE).unwrap().cut(&rig.song).unwrap();
    drop(rig.auto.attempt(&batch, false).unwrap());
    let mut idle = Policy::default();
    idle.opened();
    assert_eq!(rig.auto.policy().route(1000), idle.begin_trial(1000));
}

#[test]
fn calls_can_move_between_threads() {
    let extractor = Extractor::new(Settings::default(), Device::Auto).unwrap();
    let samples = synth::tone(220.0, 1.0, RATE);
    let call = extractor.analyze_async(Samples::new(&samples, RATE));
    let analysis = std::thread::scope(|scope| scope.spawn(|| block_on(call)).join().unwrap()).unwrap();
    assert!((analysis.melody.frames[50].voiced_hz() - 220.0).abs() < 1.0);
}
