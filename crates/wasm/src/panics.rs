//! Without this a panic reaches JavaScript as "unreachable".

use wasm_bindgen::{JsError, throw_val};

pub(crate) fn throw_as_errors() {
    std::panic::set_hook(Box::new(|panic| throw_val(JsError::new(&format!("Descant {panic}")).into())));
}
