//! Background work in a browser, where it shares the job's thread and advances only while the job waits.

use std::sync::atomic::{AtomicUsize, Ordering};

use js_sys::{Function, Promise, Reflect};
use wasm_bindgen_futures::{JsFuture, spawn_local};
use web_time::Instant;

static RUNNING: AtomicUsize = AtomicUsize::new(0);

/// Starts `task` and returns at once.
pub(super) fn spawn(task: impl Future<Output = ()> + 'static) {
    RUNNING.fetch_add(1, Ordering::Relaxed);
    spawn_local(async {
        task.await;
        RUNNING.fetch_sub(1, Ordering::Relaxed);
    });
}

/// Lets the browser answer the background work, for at most a quarter of the time that the CPU has just held the thread.
pub(crate) async fn give_way(after_seconds: f64) {
    let start = Instant::now();
    while RUNNING.load(Ordering::Relaxed) > 0 && start.elapsed().as_secs_f64() < after_seconds / 4.0 {
        if next_timer().await.is_none() {
            return;
        }
    }
}

/// Gives nothing where there are no timers, as in an audio worklet.
async fn next_timer() -> Option<()> {
    let global = js_sys::global();
    let set_timeout = Function::from(Reflect::get(&global, &"setTimeout".into()).ok().filter(|it| it.is_function())?);
    let timer = Promise::new(&mut |resolve, _| drop(set_timeout.call1(&global, &resolve)));
    JsFuture::from(timer).await.ok().map(drop)
}

/// A page can end at any time.
pub(super) fn guard_exit() {}
