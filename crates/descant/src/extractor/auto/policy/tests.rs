//! The policy against imagined devices, whose times are given and not measured.

use super::*;

const FRAMES: usize = 4096;
const CPU_PACE: f64 = 5e-5;
const CPU_SECONDS: f64 = CPU_PACE * FRAMES as f64;

/// What some batches on one thread came to.
#[derive(Default)]
struct Tally {
    on_gpu: usize,
    trials: usize,
    /// It includes the trials, as if they held up the job.
    seconds: f64,
}

fn opened() -> Policy {
    let mut policy = Policy::default();
    assert!(policy.expect(10.0, 1));
    policy.opened();
    policy
}

/// Runs `batches` with a GPU that takes `gpu_seconds` over some frames.
fn run(policy: &mut Policy, batches: usize, gpu_seconds: impl Fn(usize) -> f64) -> Tally {
    let mut tally = Tally::default();
    for _ in 0..batches {
        if let Some(turn) = policy.route(FRAMES) {
            policy.gpu_finished(&turn, gpu_seconds(FRAMES));
            policy.leave_queue(&turn);
            tally.on_gpu += 1;
            tally.seconds += gpu_seconds(FRAMES);
            continue;
        }
        tally.seconds += CPU_SECONDS;
        if let Some(turn) = policy.cpu_finished(FRAMES, CPU_SECONDS).and_then(|frames| policy.begin_trial(frames)) {
            policy.trial_passed(&turn, gpu_seconds(turn.frames), CPU_SECONDS);
            policy.leave_queue(&turn);
            tally.trials += 1;
            tally.seconds += gpu_seconds(turn.frames);
        }
    }
    tally
}

fn times_faster(gain: f64) -> impl Fn(usize) -> f64 {
    move |frames| frames as f64 * CPU_PACE / gain
}

#[test]
fn only_a_long_job_opens_the_gpu_and_only_once() {
    let mut policy = Policy::default();
    assert!((0..1000).all(|_| !policy.expect(0.4, 1)));
    assert!(policy.expect(0.6, 1) && !policy.expect(0.6, 1));
    policy.abandon();
    assert!(!policy.expect(100.0, 1));
}

#[test]
fn the_cpu_has_every_batch_until_a_trial_has_passed() {
    let mut policy = Policy::default();
    assert!(policy.expect(10.0, 1));
    let while_opening = run(&mut policy, 50, times_faster(100.0));
    assert_eq!((while_opening.on_gpu, while_opening.trials), (0, 0));

    policy.opened();
    // The caller begins no trial on a silent batch, so each next batch is offered.
    for _ in 0..3 {
        assert_eq!((policy.route(FRAMES), policy.cpu_finished(FRAMES, CPU_SECONDS)), (None, Some(LEAST_TRIAL_FRAMES)));
    }
    let turn = policy.begin_trial(LEAST_TRIAL_FRAMES).unwrap();
    assert_eq!((policy.route(FRAMES), policy.cpu_finished(FRAMES, CPU_SECONDS)), (None, None));
    assert_eq!(policy.begin_trial(LEAST_TRIAL_FRAMES), None);
    policy.trial_passed(&turn, 1e-4, CPU_SECONDS);
    assert!(policy.route(FRAMES).is_some());
}

#[test]
fn a_fast_gpu_takes_the_work_and_is_checked_again_at_little_cost() {
    let tally = run(&mut opened(), 10_000, times_faster(20.0));
    assert!(tally.trials >= 4, "{} trials", tally.trials);
    assert!(tally.seconds < 1.02 * 10_000.0 * CPU_SECONDS / 20.0, "{} s", tally.seconds);
}

#[test]
fn a_slow_gpu_gets_no_batch_and_costs_little() {
    for gain in [1.1, 0.5, 0.01] {
        let tally = run(&mut opened(), 1000, times_faster(gain));
        assert_eq!(tally.on_gpu, 0);
        assert!(tally.seconds < 1.02 * 1000.0 * CPU_SECONDS, "{} s at a gain of {gain}", tally.seconds);
    }
}

#[test]
fn a_gpu_that_is_slow_only_on_small_batches_is_found_out() {
    let tally = run(&mut opened(), 100, |frames| 0.06 + times_faster(50.0)(frames));
    assert!(tally.on_gpu > 95, "{} batches", tally.on_gpu);
}

#[test]
fn the_work_follows_a_gpu_whose_speed_changes() {
    let mut policy = opened();
    assert_eq!(run(&mut policy, 20, times_faster(4.0)).on_gpu, 19);
    assert_eq!(run(&mut policy, 300, times_faster(0.2)).on_gpu, 1);
    assert!(run(&mut policy, 1000, times_faster(4.0)).on_gpu > 900);
}

#[test]
fn one_slow_batch_on_the_cpu_does_not_send_work_to_a_slower_gpu() {
    let mut policy = opened();
    run(&mut policy, 5, times_faster(0.5));
    policy.cpu_finished(FRAMES, 10.0 * CPU_SECONDS);
    assert!(!policy.gpu_is_faster());
}

#[test]
fn threads_queue_for_the_gpu_only_while_that_is_sooner() {
    let mut policy = opened();
    run(&mut policy, 1, times_faster(4.0));
    let turns: Vec<Turn> = (0..16).filter_map(|_| policy.route(FRAMES)).collect();
    assert_eq!(turns.len(), 3);
    // Waiting in the queue does not count against the GPU's pace.
    for (turn, place) in turns.iter().zip(1..) {
        policy.gpu_finished(turn, f64::from(place) * CPU_SECONDS / 4.0);
        policy.leave_queue(turn);
    }
    assert_eq!((0..16).filter_map(|_| policy.route(FRAMES)).count(), 3);
}

#[test]
fn the_cpu_is_measured_again_when_its_threads_are_shared_differently() {
    let mut policy = opened();
    run(&mut policy, 5, times_faster(4.0));
    policy.expect(10.0, 1);
    assert!(policy.gpu_is_faster());
    policy.expect(10.0, 16);
    assert_eq!(run(&mut policy, 5, times_faster(4.0)).on_gpu, 4);
}

#[test]
fn small_batches_stay_on_the_cpu() {
    let mut policy = opened();
    assert_eq!(policy.cpu_finished(LEAST_FRAMES - 1, 1.0), None);
    run(&mut policy, 5, times_faster(100.0));
    assert_eq!(policy.route(LEAST_FRAMES - 1), None);
}

#[test]
fn a_fault_is_final_even_if_a_trial_then_passes() {
    let mut policy = opened();
    policy.cpu_finished(FRAMES, CPU_SECONDS);
    let turn = policy.begin_trial(LEAST_TRIAL_FRAMES).unwrap();
    policy.abandon();
    policy.trial_passed(&turn, 1e-4, CPU_SECONDS);
    let tally = run(&mut policy, 1000, times_faster(100.0));
    assert_eq!((tally.on_gpu, tally.trials), (0, 0));
}
