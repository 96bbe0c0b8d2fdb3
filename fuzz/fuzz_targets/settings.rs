//! Settings as JSON. Those that pass their check must analyse a tone.
#![no_main]

use descant::{Device, Extractor, Settings, synth};
use serde_json::{Value, json};

fn numbers(value: &mut Value) -> Vec<&mut Value> {
    match value {
        Value::Object(fields) => fields.values_mut().flat_map(numbers).collect(),
        Value::Number(_) => vec![value],
        _ => Vec::new(),
    }
}

// Each change picks a number of a preset, and gives it digits and a power of two.
libfuzzer_sys::fuzz_target!(|input: (u8, Vec<(u8, i16, i8)>)| {
    let (preset, changes) = input;
    let presets = [Settings::default(), Settings::classic(), Settings::paper()];
    let mut document = serde_json::to_value(&presets[usize::from(preset) % presets.len()]).unwrap();
    let mut fields = numbers(&mut document);
    for (place, digits, power) in changes {
        let (place, value) = (usize::from(place) % fields.len(), f64::from(digits) * f64::from(power).exp2());
        *fields[place] = if fields[place].is_u64() { json!(value as u64) } else { json!(value) };
    }
    let Ok(settings) = serde_json::from_value(document) else { return };
    let Ok(extractor) = Extractor::new(settings, Device::Cpu) else { return };
    let melody = extractor.extract(&synth::tone(220.0, 0.1, 16_000), 16_000).unwrap();
    assert!(melody.frames.iter().all(|pitch| pitch.hz.is_finite() && pitch.confidence.is_finite()));
});
