//! Keeps GPU drivers from cluttering standard error, and from delaying or crashing the exit.

use std::process::ExitCode;

/// Call this first in `main`, before any other thread exists.
pub fn prepare() {
    #[cfg(feature = "gpu")]
    descant::gpu::hide_caught_panics();
    // Mesa looks for a Wayland display in XDG_RUNTIME_DIR, and prints errors if that is unset. A display with a full
    // path ends the search in silence. The folder itself must stay unset, since Mesa would put its memory there.
    if cfg!(target_os = "linux") && std::env::var_os("XDG_RUNTIME_DIR").is_none_or(|folder| folder.is_empty()) {
        #[expect(unsafe_code, reason = "Mesa reads only the environment")]
        // SAFETY: there is no other thread yet that could be reading the environment.
        unsafe {
            std::env::set_var("WAYLAND_DISPLAY", "/dev/null");
        }
    }
}

/// Returns `status`, unless a GPU is still being opened or tried. A normal exit would have to wait for that, so the
/// process then ends at once, without running the drivers' destructors.
pub fn leave(status: ExitCode) -> ExitCode {
    #[cfg(feature = "gpu")]
    if descant::gpu::is_busy_in_background() {
        let _ = std::io::Write::flush(&mut std::io::stdout());
        signal_hook::low_level::exit(i32::from(status != ExitCode::SUCCESS));
    }
    status
}
