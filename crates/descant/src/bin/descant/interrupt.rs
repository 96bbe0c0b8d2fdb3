//! Ctrl-C and SIGTERM. They end the command at once, unless it is writing a file: then they wait for that.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::{flag, low_level};

use crate::report::Result;

/// Whether a signal has come, and which.
pub static RECEIVED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);
static SIGNAL: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);
/// Whether `WRITERS` is zero, in a form that a signal handler may read.
static IS_IDLE: LazyLock<Arc<AtomicBool>> = LazyLock::new(|| Arc::new(AtomicBool::new(true)));
static WRITERS: Mutex<usize> = Mutex::new(0);

pub fn watch() -> Result<()> {
    for signal in [SIGINT, SIGTERM] {
        // The handler sets its flag before it reads the writers', and a writer does the reverse, so one sees the other.
        flag::register_usize(signal, SIGNAL.clone(), signal as usize)?;
        flag::register(signal, RECEIVED.clone())?;
        flag::register_conditional_default(signal, IS_IDLE.clone())?;
    }
    // Once this is handled, passing the limit on a file's size is an error of the write, as a full disk is.
    #[cfg(unix)]
    flag::register(signal_hook::consts::SIGXFSZ, Arc::default())?;
    Ok(())
}

/// Runs `write` to its end whatever signal comes meanwhile. After one has come, it does not run `write` or return.
pub fn defer<T>(write: impl FnOnce() -> T) -> T {
    let writer = Writer::new();
    if is_received() {
        drop(writer);
        // The last writer to finish ends the process.
        loop {
            std::thread::park();
        }
    }
    write()
}

pub fn is_received() -> bool {
    RECEIVED.load(SeqCst)
}

struct Writer;

impl Writer {
    fn new() -> Self {
        let mut writers = WRITERS.lock().unwrap_or_else(PoisonError::into_inner);
        *writers += 1;
        IS_IDLE.store(false, SeqCst);
        Self
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        let mut writers = WRITERS.lock().unwrap_or_else(PoisonError::into_inner);
        *writers -= 1;
        IS_IDLE.store(*writers == 0, SeqCst);
        if *writers == 0 && is_received() {
            // Dying of the signal, rather than exiting, tells a shell to stop its script too.
            let _ = low_level::emulate_default_handler(SIGNAL.load(SeqCst) as i32);
        }
    }
}
