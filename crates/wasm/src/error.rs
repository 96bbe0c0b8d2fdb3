//! Errors as JavaScript sees them.

use descant::InputError;
use descant::gpu::GpuError;
use wasm_bindgen::JsValue;

pub(crate) type Result<T> = std::result::Result<T, Failure>;

/// Becomes an `Error` named `GpuError`, after which the CPU may still do the work, or `InputError`.
pub struct Failure {
    name: &'static str,
    message: String,
}

impl Failure {
    pub(crate) fn input(message: impl Into<String>) -> Self {
        Self { name: "InputError", message: message.into() }
    }

    pub(crate) fn gpu(message: impl Into<String>) -> Self {
        Self { name: "GpuError", message: message.into() }
    }
}

impl From<descant::Error> for Failure {
    fn from(error: descant::Error) -> Self {
        match &error {
            descant::Error::Gpu(cause) if !matches!(cause, GpuError::Input(_)) => Self::gpu(error.to_string()),
            _ => Self::input(error.to_string()),
        }
    }
}

impl From<InputError> for Failure {
    fn from(error: InputError) -> Self {
        Self::input(error.to_string())
    }
}

impl From<Failure> for JsValue {
    fn from(failure: Failure) -> Self {
        let error = js_sys::Error::new(&failure.message);
        error.set_name(failure.name);
        error.into()
    }
}
