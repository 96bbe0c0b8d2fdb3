//! Long work that Ctrl-C can stop.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use descant::Source;
use pyo3::prelude::*;

use crate::error::Result;
use crate::threads;

const POLL: Duration = Duration::from_millis(50);

/// Whether work should end early, and the warnings that it has for Python, which only the calling thread may issue.
#[derive(Default)]
pub struct Stop {
    is_requested: AtomicBool,
    warnings: Mutex<Vec<String>>,
}

impl Stop {
    pub fn request(&self) {
        self.is_requested.store(true, Ordering::Relaxed);
    }

    pub fn warn(&self, message: String) {
        self.warnings.lock().unwrap_or_else(PoisonError::into_inner).push(message);
    }

    pub fn check(&self) -> descant::Result<()> {
        if self.is_requested.load(Ordering::Relaxed) {
            Err(io::Error::other("the work was stopped").into())
        } else {
            Ok(())
        }
    }
}

/// A source that fails once work should end.
pub struct Stoppable<'a> {
    pub source: Box<dyn Source + 'a>,
    pub stop: &'a Stop,
}

impl Source for Stoppable<'_> {
    fn sample_rate(&self) -> u32 {
        self.source.sample_rate()
    }

    fn seconds_hint(&self) -> Option<f64> {
        self.source.seconds_hint()
    }

    fn read(&mut self, samples: &mut Vec<f32>) -> descant::Result<bool> {
        self.stop.check()?;
        self.source.read(samples)
    }
}

/// Runs `work` on the pool while this thread runs Python's signal handlers, which no other thread may. If one raises,
/// that is the result, once the work has stopped.
pub fn run<T: Send>(py: Python<'_>, work: impl FnOnce(&Stop) -> T + Send) -> Result<T> {
    let (pool, stop) = (threads::pool(py)?, &Stop::default());
    let outcome = py.detach(|| {
        let (sender, finished) = mpsc::channel();
        threads::beside(
            pool.as_deref(),
            move || drop(sender.send(work(stop))),
            || loop {
                match finished.recv_timeout(POLL) {
                    Err(RecvTimeoutError::Timeout) => {
                        Python::try_attach(|py| py.check_signals()).transpose().inspect_err(|_| stop.request())?;
                    }
                    result => break PyResult::Ok(result.ok()),
                }
            },
        )
    });
    let result = outcome?.expect("work that sends nothing has panicked, and that has been passed on");
    let warnings = std::mem::take(&mut *stop.warnings.lock().unwrap_or_else(PoisonError::into_inner));
    for message in warnings {
        py.import("descant._audio")?.call_method1("warn", (message,))?;
    }
    Ok(result)
}
