//! Decides which device gets each batch under `Device::Auto`.
//!
//! The policy has no threads, clock or devices. Its caller reports what happened and how long that took, so native
//! threads and a browser's tasks follow the same rules.
//!
//! A GPU gets no work until it has passed a *trial*, in which it repeats some frames that the CPU has done and the
//! results are compared. Trials recur, to check the GPU again and to keep the measured speeds of both devices fresh.

/// A job that takes the CPU fewer seconds would be over before a GPU had opened.
const OPENING_SECONDS: f64 = 0.5;
/// Smaller batches do not repay a trip to the GPU, and their times say little about either device.
const LEAST_FRAMES: usize = 128;
/// The first trial is this small in case the GPU is very slow.
const LEAST_TRIAL_FRAMES: usize = 256;
/// Later trials are sized to take about this long.
const TRIAL_SECONDS: f64 = 0.2;
/// The work between trials takes this many times as long as a trial costs.
const WORK_PER_TRIAL: f64 = 100.0;
/// The GPU must be this much faster, so that noise in the times does not send work to a slower device.
const LEAST_GAIN: f64 = 1.25;

/// How far the GPU has come.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Stage {
    #[default]
    Closed,
    Opening,
    Unproven,
    Proven,
    /// There is none, or it has failed. It is not tried again.
    Abandoned,
}

/// A place in the GPU's queue. Give it back with [`Policy::leave_queue`].
#[derive(Debug, PartialEq)]
pub(super) struct Turn {
    pub(super) frames: usize,
    /// The frames that were in the queue already.
    ahead: usize,
}

impl Turn {
    fn pace(&self, seconds: f64) -> f64 {
        seconds / (self.ahead + self.frames) as f64
    }
}

/// A *pace* is the seconds that a frame takes.
#[derive(Debug, Default)]
pub(super) struct Policy {
    stage: Stage,
    /// The batches that the CPU runs side by side.
    cpu_lanes: usize,
    /// The paces of the CPU's latest batches, newest first.
    cpu_paces: [Option<f64>; 4],
    gpu_pace: Option<f64>,
    queued_frames: usize,
    trial: Trial,
    largest_trial_frames: usize,
}

#[derive(Debug, Default, PartialEq)]
enum Trial {
    /// The next batch that the CPU finishes is tried, unless it is silent.
    #[default]
    Due,
    Running,
    /// The seconds of work until the next trial.
    After(f64),
}

impl Policy {
    pub(super) fn stage(&self) -> Stage {
        self.stage
    }

    /// Notes a job that would take the CPU `cpu_seconds`, with `cpu_lanes` batches side by side. Returns whether the
    /// caller should now open the GPU, and then report [`opened`](Self::opened) or [`abandon`](Self::abandon).
    pub(super) fn expect(&mut self, cpu_seconds: f64, cpu_lanes: usize) -> bool {
        // A batch that has every thread to itself is faster than one that shares them.
        if std::mem::replace(&mut self.cpu_lanes, cpu_lanes) != cpu_lanes {
            self.cpu_paces = Default::default();
        }
        let opens = self.stage == Stage::Closed && cpu_seconds > OPENING_SECONDS;
        if opens {
            self.stage = Stage::Opening;
        }
        opens
    }

    pub(super) fn opened(&mut self) {
        self.stage = Stage::Unproven;
    }

    pub(super) fn abandon(&mut self) {
        self.stage = Stage::Abandoned;
    }

    /// Whether the GPU, when idle, would get a batch.
    pub(super) fn gpu_is_faster(&self) -> bool {
        self.gpu_is_sooner(1, 0)
    }

    /// A turn on the GPU, if a batch of `frames` would be done sooner there. Otherwise the batch is the CPU's.
    pub(super) fn route(&mut self, frames: usize) -> Option<Turn> {
        if frames < LEAST_FRAMES {
            return None;
        }
        if matches!(self.trial, Trial::After(seconds) if seconds <= 0.0) {
            self.trial = Trial::Due;
            return None;
        }
        self.gpu_is_sooner(frames, self.queued_frames).then(|| self.join_queue(frames))
    }

    /// Notes the time of a batch on the CPU. Returns how many of its first frames the GPU should be tried on, if any.
    pub(super) fn cpu_finished(&mut self, frames: usize, seconds: f64) -> Option<usize> {
        if frames < LEAST_FRAMES {
            return None;
        }
        self.cpu_paces.rotate_right(1);
        self.cpu_paces[0] = Some(seconds / frames as f64);
        self.count_work(seconds);
        let affordable = self.gpu_pace.map_or(0, |pace| (TRIAL_SECONDS / pace) as usize);
        self.wants_trial().then(|| affordable.max(LEAST_TRIAL_FRAMES).min(frames))
    }

    /// Starts a trial of `frames`, unless another thread has just started one.
    pub(super) fn begin_trial(&mut self, frames: usize) -> Option<Turn> {
        self.wants_trial().then(|| {
            self.trial = Trial::Running;
            self.join_queue(frames)
        })
    }

    /// The GPU agreed with the CPU after `seconds`. The CPU had taken `cpu_seconds` over the whole batch.
    pub(super) fn trial_passed(&mut self, turn: &Turn, seconds: f64, cpu_seconds: f64) {
        if self.stage == Stage::Unproven {
            self.stage = Stage::Proven;
        }
        self.gpu_pace = Some(turn.pace(seconds));
        let can_grow = turn.frames > self.largest_trial_frames && seconds < TRIAL_SECONDS / 2.0;
        self.largest_trial_frames = self.largest_trial_frames.max(turn.frames);
        self.trial = if self.gpu_is_faster() {
            // The next trial will also cost a batch on the slower CPU.
            Trial::After(WORK_PER_TRIAL * (seconds + cpu_seconds))
        } else if can_grow {
            // A small trial may have measured little but the trip, so a larger one follows at once.
            Trial::Due
        } else {
            Trial::After(WORK_PER_TRIAL * seconds)
        };
    }

    /// Notes that a batch on the GPU held up its caller for `seconds`.
    pub(super) fn gpu_finished(&mut self, turn: &Turn, seconds: f64) {
        self.gpu_pace = self.gpu_pace.map(|pace| pace.midpoint(turn.pace(seconds)));
        self.count_work(seconds);
    }

    pub(super) fn leave_queue(&mut self, turn: &Turn) {
        self.queued_frames -= turn.frames;
    }

    fn join_queue(&mut self, frames: usize) -> Turn {
        let ahead = self.queued_frames;
        self.queued_frames += frames;
        Turn { frames, ahead }
    }

    fn gpu_is_sooner(&self, frames: usize, ahead: usize) -> bool {
        // Other work on the machine only ever adds time, so the CPU's best pace is its truest.
        let cpu_pace = self.cpu_paces.into_iter().flatten().reduce(f64::min);
        let sooner = |(gpu, cpu): (f64, f64)| LEAST_GAIN * gpu * ((ahead + frames) as f64) < cpu * frames as f64;
        self.stage == Stage::Proven && self.gpu_pace.zip(cpu_pace).is_some_and(sooner)
    }

    fn wants_trial(&self) -> bool {
        self.trial == Trial::Due && matches!(self.stage, Stage::Unproven | Stage::Proven)
    }

    fn count_work(&mut self, seconds: f64) {
        if let Trial::After(left) = &mut self.trial {
            *left -= seconds;
        }
    }
}

#[cfg(test)]
mod tests;
