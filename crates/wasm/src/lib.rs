//! Descant for JavaScript. `web/package` packs it for npm, and `docs/browser.md` describes it.
//!
//! Methods have JavaScript's spelling. Fields keep Rust's, so the manual's tables of settings hold here too.
#![cfg(target_arch = "wasm32")]

mod audio;
mod device;
// The command's own, without the decoders of its `audio` feature.
#[path = "../../descant/src/audio/downmix.rs"]
mod downmix;
mod error;
mod melody;
mod notes;
mod operations;
mod panics;
mod stream;
mod values;

use wasm_bindgen::prelude::*;

#[wasm_bindgen(start, skip_typescript)]
fn start() {
    panics::throw_as_errors();
}
