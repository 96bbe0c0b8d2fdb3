//! Keyword arguments as settings. They go through serde, so a setting that Rust gains needs no code here.

use std::path::PathBuf;

use descant::Settings;
use descant::notes::NoteSettings;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::arguments::choice;
use crate::error::{Exception, Result};

/// Everything that shapes a result.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct AllSettings {
    #[serde(flatten)]
    pub analysis: Settings,
    pub model: Option<PathBuf>,
    #[serde(deserialize_with = "NoteFields::deserialize")]
    pub notes: NoteSettings,
}

#[derive(Deserialize)]
#[serde(remote = "NoteSettings")]
struct NoteFields {
    min_note_ms: f64,
    min_rest_ms: f64,
    tuning_cents: Option<f32>,
}

impl AllSettings {
    pub fn preset(name: &str) -> Result<Self> {
        let analysis = choice("preset", name, &[("default", Settings::default()), ("paper", Settings::paper())])?;
        Ok(Self { analysis, model: None, notes: NoteSettings::default() })
    }

    /// The settings of the analysis, with the model file read.
    pub fn with_model(&self) -> Result<Settings> {
        let load = |path: &PathBuf| descant::load_model(path).map_err(|error| Exception::at(path, error));
        Ok(Settings { model: self.model.as_ref().map(load).transpose()?, ..self.analysis.clone() })
    }

    pub fn from_json(text: &str) -> Result<Self> {
        serde_json::from_str(text)
            .map_err(|error| PyValueError::new_err(format!("unreadable settings: {error}")).into())
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("settings are plain data")
    }

    /// These with the `changes` in a JSON object. A setting goes by its own name, or within an object for its group.
    pub fn amended(&self, changes: &str) -> Result<Self> {
        let changes: Map<String, Value> =
            serde_json::from_str(changes).map_err(|error| PyValueError::new_err(error.to_string()))?;
        let (mut amended, mut tree) = (self.clone(), serde_json::to_value(self).expect("settings are plain data"));
        for (name, value) in changes {
            assign(&mut tree, &name, value)?;
            // After each change, so that the error can name it.
            amended = Self::deserialize(&tree).map_err(|error| PyValueError::new_err(format!("{name}: {error}")))?;
        }
        amended.notes.check()?;
        Ok(amended)
    }
}

fn assign(group: &mut Value, name: &str, value: Value) -> Result<()> {
    let pointer = match &pointers(group, name)[..] {
        [pointer] => pointer.clone(),
        [] => Err(PyTypeError::new_err(format!("there is no setting {name:?} here: descant.settings() lists them")))?,
        several => Err(PyTypeError::new_err(format!(
            "{name:?} may be any of {several:?}: give it in a dictionary, under the name of its group"
        )))?,
    };
    match (group.pointer_mut(&pointer).expect("it was just found"), value) {
        (inner @ Value::Object(_), Value::Object(changes)) => {
            changes.into_iter().try_for_each(|(name, value)| assign(inner, &name, value))?
        }
        (setting, value) => *setting = value,
    }
    Ok(())
}

/// The JSON pointer to the member of `group` called `name`, or else to each such member of its inner groups.
fn pointers(group: &Value, name: &str) -> Vec<String> {
    let Some(members) = group.as_object() else { return Vec::new() };
    if members.contains_key(name) {
        return vec![format!("/{name}")];
    }
    let within = |(key, inner)| pointers(inner, name).into_iter().map(move |rest| format!("/{key}{rest}"));
    members.iter().flat_map(within).collect()
}

/// A preset with `changes`, both they and the result as JSON.
#[pyfunction]
pub fn settings(preset: &str, changes: &str) -> Result<String> {
    Ok(AllSettings::preset(preset)?.amended(changes)?.to_json())
}
