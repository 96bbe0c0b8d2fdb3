//! Melody extraction for JavaScript. `web/package` packs it for npm with the modules of `bin/operations.rs` and
//! `bin/search.rs`, and `docs/javascript.md` describes all three.
//!
//! Methods have JavaScript's spelling. Fields keep Rust's, so the manual's tables of settings hold here too.
#![cfg(target_arch = "wasm32")]

mod audio;
mod device;
mod error;
mod extraction;
mod live;
mod melody;
mod notes;
mod panics;
mod salience;
mod settings;
mod stream;
mod values;
mod workers;

use wasm_bindgen::prelude::*;

#[wasm_bindgen(start, skip_typescript)]
fn start() {
    panics::throw_as_errors();
}
