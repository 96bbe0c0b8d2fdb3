//! Checked conversions between JavaScript's values and Rust's.

use js_sys::{Float32Array, JSON, Object, Reflect, Uint8Array};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tsify::{Ts, Tsify};
use wasm_bindgen::prelude::*;

use crate::error::{Failure, Result};

/// Plain data. It goes through JSON, the one route that refuses a misspelt key and names the key at fault.
pub(crate) fn parse<T: DeserializeOwned>(name: &str, value: &JsValue) -> Result<T> {
    serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(&stringify(name, value)?))
        .map_err(|error| refusal(name, &error))
}

fn stringify(name: &str, value: &JsValue) -> Result<String> {
    let text = JSON::stringify(value).ok().and_then(|text| text.as_string());
    text.ok_or_else(|| Failure::input(format!("{name} must be plain data")))
}

fn refusal(name: &str, error: &serde_path_to_error::Error<serde_json::Error>) -> Failure {
    let (path, cause) = (format!("{name}.{}", error.path()), error.inner().to_string());
    let cause = cause.rsplit_once(" at line ").map_or(&*cause, |(cause, _)| cause);
    Failure::input(format!("{}: {cause}", path.trim_end_matches('.')))
}

/// An argument that may be left out.
pub(crate) fn options<T: Tsify + DeserializeOwned + Default>(value: Option<Ts<T>>) -> Result<T> {
    value.map_or_else(|| Ok(T::default()), |value| parse("options", &value.js_value()))
}

/// A result.
pub(crate) fn export<T: Tsify + Serialize>(value: &T) -> Ts<T> {
    value.into_ts().expect("results have no maps and no 64-bit integers")
}

/// Plain data that [`Tsify`] does not describe. JSON keeps an `f32` of 0.4 from becoming 0.4000000059604645.
pub(crate) fn export_json(value: &impl Serialize) -> JsValue {
    JSON::parse(&serde_json::to_string(value).expect("all keys are strings")).expect("serde writes JSON")
}

/// A property, which is undefined if `value` is no object.
pub(crate) fn field(value: &JsValue, key: &str) -> JsValue {
    value.dyn_ref::<Object>().and_then(|object| Reflect::get(object, &key.into()).ok()).unwrap_or_default()
}

/// Refuses any other array, which JavaScript would convert without a word.
pub(crate) fn floats(name: &str, value: JsValue) -> Result<Float32Array> {
    value.dyn_into().map_err(|_| Failure::input(format!("{name} must be a Float32Array")))
}

/// A copy in the module's memory, or an error if that is full.
pub(crate) fn copy(array: &Float32Array) -> Result<Vec<f32>> {
    let mut values = descant::Tensor::zeros(&[array.length().max(1) as usize])?.into_values();
    values.truncate(array.length() as usize);
    array.copy_to(&mut values);
    Ok(values)
}

/// A copy of a file's contents, which is refused unread if it is larger than `limit`.
pub(crate) fn bytes(name: &str, value: JsValue, limit: usize) -> Result<Vec<u8>> {
    let array: Uint8Array = value.dyn_into().map_err(|_| Failure::input(format!("{name} must be a Uint8Array")))?;
    if array.length() as usize > limit {
        return Err(Failure::input(format!("{name} is larger than {} MiB", limit >> 20)));
    }
    Ok(array.to_vec())
}
