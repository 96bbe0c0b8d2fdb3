//! Numbers and names from Python, with errors that say which argument is wrong.

use crate::error::{Result, refused};

pub fn unsigned<T: TryFrom<i64>>(name: &'static str, value: i64) -> Result<T> {
    T::try_from(value).map_err(|_| refused(name, if value < 0 { "not negative" } else { "smaller" }, value))
}

/// The value that `given` names.
pub fn choice<T: Clone>(name: &'static str, given: &str, choices: &[(&str, T)]) -> Result<T> {
    choices.iter().find(|(word, _)| *word == given).map(|(_, value)| value.clone()).ok_or_else(|| {
        let words: Vec<_> = choices.iter().map(|(word, _)| word).collect();
        refused(name, format_args!("one of {words:?}"), format_args!("{given:?}"))
    })
}
