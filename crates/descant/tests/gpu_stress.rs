//! A device that is lost, and one that threads share.
#![cfg(feature = "gpu")]

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use descant::conv::{Algorithm, ConvOptions};
use descant::gpu::{Context, ContextOptions, GpuError, GpuTensor, wgpu};
use descant::{Compute, Device, Error, Extractor, Result, Settings, Source, Tensor, synth};
use descant_core::tensor::{TOLERANCE, relative_error};
use pollster::block_on;

const RATE: u32 = 16_000;

fn context() -> Context {
    block_on(Context::new(ContextOptions { allow_software: true, default_limits: true })).unwrap()
}

/// A context of its own, one on a chosen adapter, and one on a borrowed device, which has no callback for its loss.
fn every_kind_of_context() -> [Context; 3] {
    let options = ContextOptions { allow_software: true, default_limits: true };
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
    let adapter = block_on(instance.request_adapter(&Default::default())).unwrap();
    let (device, queue) = block_on(adapter.request_device(&Default::default())).unwrap();
    [context(), block_on(Context::open(Some(0), options, None)).unwrap(), Context::from_device(device, queue)]
}

fn compute(context: &Context) -> Compute {
    Compute::new(Device::Shared(context.clone())).unwrap()
}

fn extractors(context: &Context) -> [Extractor; 2] {
    [Settings::default(), Settings::classic()]
        .map(|settings| Extractor::new(settings, Device::Shared(context.clone())).unwrap())
}

fn noise(shape: &[usize], seed: usize) -> Tensor {
    Tensor::uniform(shape, 1.0, seed as u64).unwrap()
}

#[track_caller]
fn assert_close(got: Result<Tensor>, want: Result<Tensor>) {
    assert!(relative_error(got.unwrap().values(), want.unwrap().values()) < TOLERANCE);
}

#[track_caller]
fn assert_lost<T>(outcome: std::result::Result<T, impl Into<Error>>) {
    let error = outcome.err().map(Into::into);
    assert!(matches!(error, Some(Error::Gpu(GpuError::Lost(_)))), "{error:?}");
}

#[test]
fn every_call_on_a_lost_device_says_so_and_a_new_context_works() {
    let (input, weight, options) = (noise(&[1, 2, 64], 1), noise(&[2, 2, 3], 2), ConvOptions::new());
    for context in every_kind_of_context() {
        let compute = compute(&context);
        assert_close(compute.conv1d(&input, &weight, None, &options), descant::conv1d(&input, &weight, None, &options));
        let kept = block_on(GpuTensor::upload(&context, &input)).unwrap();
        assert!(!context.is_lost());
        context.device().destroy();
        assert_lost(block_on(context.finish()));
        assert!(context.is_lost());
        assert_lost(compute.conv1d(&input, &weight, None, &options));
        assert_lost(compute.conv_gradients(&input, &weight, None, noise(&[1, 2, 62], 3), &options));
        assert_lost(compute.rfft(&input, 1));
        assert_lost(block_on(kept.download()));
        assert_lost(block_on(kept.write(input.values())));
        assert_lost(Extractor::new(Settings::classic(), Device::Shared(context)));
    }
    for context in every_kind_of_context() {
        context.device().destroy();
        assert_lost(compute(&context).rfft(&input, 1));
    }
    assert_close(compute(&context()).rfft(&input, 1), descant::rfft(&input, 1));
}

/// An hour of a tone, a second at a time. The device is destroyed after ten.
struct Doomed<'a> {
    context: &'a Context,
    seconds_read: &'a AtomicUsize,
}

impl Source for Doomed<'_> {
    fn sample_rate(&self) -> u32 {
        RATE
    }

    fn seconds_hint(&self) -> Option<f64> {
        Some(3600.0)
    }

    fn read(&mut self, samples: &mut Vec<f32>) -> Result<bool> {
        match self.seconds_read.fetch_add(1, Ordering::Relaxed) {
            10 => self.context.device().destroy(),
            3600.. => return Ok(false),
            _ => {}
        }
        samples.extend(synth::tone(220.0, 1.0, RATE));
        Ok(true)
    }
}

#[test]
fn a_loss_in_the_middle_of_a_recording_ends_it_without_reading_the_rest() {
    for (context, method) in
        every_kind_of_context().iter().zip([Settings::default, Settings::classic, Settings::classic])
    {
        let extractor = Extractor::new(method(), Device::Shared(context.clone())).unwrap();
        let seconds_read = &AtomicUsize::new(0);
        assert_lost(extractor.analyze(Doomed { context, seconds_read }));
        assert!(seconds_read.swap(0, Ordering::Relaxed) < 300);

        assert_lost(block_on(extractor.analyze_async(Doomed { context, seconds_read })));
        assert!(seconds_read.load(Ordering::Relaxed) < 300);

        let (tone, reported) = (synth::tone(220.0, 30.0, RATE), Mutex::new(Vec::new()));
        let done = |index, analysis| {
            assert_lost(analysis);
            reported.lock().unwrap().push(index);
        };
        extractor.analyze_all(5, |_| Ok(descant::Samples::new(&tone, RATE)), done);
        let mut reported = reported.into_inner().unwrap();
        reported.sort_unstable();
        assert_eq!(reported, [0, 1, 2, 3, 4]);
    }
    let fresh = Extractor::new(Settings::classic(), Device::Shared(context())).unwrap();
    assert!((fresh.extract(&synth::tone(220.0, 0.5, RATE), RATE).unwrap().frames[25].voiced_hz() - 220.0).abs() < 1.0);
}

#[test]
fn eight_threads_share_a_context_while_a_ninth_keeps_failing() {
    let context = &context();
    let (compute, extractors) = (&compute(context), &extractors(context));
    let work = move |thread: usize| {
        let song = synth::song(thread as u64, 0.4, RATE).samples;
        for round in 0..12 {
            let (input, weight) = (noise(&[2, 3, 70 + thread + round], thread), noise(&[4, 3, 5], round));
            let options = ConvOptions::new().algorithm([Algorithm::Direct, Algorithm::Fft][round % 2]);
            let output = descant::conv1d(&input, &weight, None, &options).unwrap();
            assert_close(compute.conv1d(&input, &weight, None, &options), Ok(output.clone()));
            let gradients = |compute: &Compute| {
                let gradients = compute.conv_gradients(&input, &weight, None, &output, &ConvOptions::new());
                gradients.map(|gradients| gradients.parameters.weight)
            };
            assert_close(gradients(compute), gradients(&Compute::CPU));
            assert_close(compute.rfft(&input, 1), descant::rfft(&input, 1));
        }
        let melodies = extractors.each_ref().map(|extractor| extractor.extract(&song, RATE).unwrap());
        (song, melodies)
    };
    // The device refuses to copy from it.
    let (usage, label) = (wgpu::BufferUsages::STORAGE, None);
    let buffer =
        context.device().create_buffer(&wgpu::BufferDescriptor { label, size: 256, usage, mapped_at_creation: false });
    let unreadable = GpuTensor::from_buffer(context, &[64], &buffer).unwrap();

    let results: Vec<_> = std::thread::scope(|scope| {
        let threads: Vec<_> = (0..8).map(|thread| scope.spawn(move || work(thread))).collect();
        while !threads.iter().all(|thread| thread.is_finished()) {
            let error = block_on(unreadable.download()).unwrap_err();
            assert!(matches!(error, GpuError::Refused(_)), "{error}");
            assert!(compute.rfft([f32::NAN; 4], 1).is_err());
            std::thread::sleep(std::time::Duration::from_millis(2));
        }
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    assert!(
        results.iter().flat_map(|(_, melodies)| melodies).flat_map(|melody| &melody.frames).any(|frame| frame.voiced)
    );
    for (song, melodies) in results {
        assert!(extractors.each_ref().map(|extractor| extractor.extract(&song, RATE).unwrap()) == melodies);
    }
}
