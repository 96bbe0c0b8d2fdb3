//! The settings of melody extraction, with a model given as bytes.

use std::cell::RefCell;

use descant::{Model, Settings};
use js_sys::{Object, Reflect, Uint8Array};
use wasm_bindgen::prelude::*;

use crate::error::Result;
use crate::values::{bytes, export_json, field, parse};

/// The command's limit.
const MAX_MODEL_BYTES: usize = 16 << 20;

#[wasm_bindgen(typescript_custom_section)]
const TYPES: &str = r#"
/** How the melody is found. `"neural"` is by far the more accurate, and `"classic"` takes a tenth of the time. */
export type Method = "neural" | "classic";

export type DeepPartial<T> = { [K in keyof T]?: T[K] extends object ? DeepPartial<T[K]> : T[K] };

/** Changes to the defaults. One that the method does not read is refused. */
export type GivenSettings = DeepPartial<Settings> & {
    /** The contents of a model file, in place of the built-in network. */
    model?: Uint8Array;
};
"#;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(typescript_type = "GivenSettings")]
    pub type GivenSettings;
}

thread_local! {
    /// The same bytes then give the same model, which a device has already uploaded.
    static LATEST_MODEL: RefCell<Option<(Vec<u8>, Model)>> = const { RefCell::new(None) };
}

/// Every setting of melody extraction, at its default. The build derives the type `Settings` from it.
#[wasm_bindgen(js_name = defaultSettings, unchecked_return_type = "Settings")]
pub fn default_settings() -> JsValue {
    export_json(&Settings::default())
}

pub(crate) fn settings(given: Option<GivenSettings>) -> Result<Settings> {
    let Some(given) = given else { return Ok(Settings::default()) };
    let file = field(&given, "model");
    if file.is_undefined() {
        return parse("settings", &given);
    }
    let plain = Object::assign(&Object::new(), given.unchecked_ref());
    Reflect::delete_property(&plain, &"model".into()).expect("the copy is a plain object");
    Ok(Settings { model: Some(model(bytes("settings.model", file, MAX_MODEL_BYTES)?)?), ..parse("settings", &plain)? })
}

/// The latest result of [`settings`], as plain data that gives a worker the same.
pub(crate) fn portable(settings: &Settings) -> JsValue {
    let plain = export_json(settings);
    LATEST_MODEL.with_borrow(|latest| {
        if let Some((file, _)) = latest.as_ref().filter(|_| settings.model.is_some()) {
            Reflect::set(&plain, &"model".into(), &Uint8Array::from(&file[..])).expect("it is a plain object");
        }
    });
    plain
}

fn model(file: Vec<u8>) -> Result<Model> {
    let model = match LATEST_MODEL.take() {
        Some((known, model)) if known == file => model,
        _ => Model::from_bytes(&file)?,
    };
    LATEST_MODEL.set(Some((file, model.clone())));
    Ok(model)
}
