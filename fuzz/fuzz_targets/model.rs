//! Any bytes as a model file, and as changes to the header of the built-in one.
#![no_main]

use descant::Model;

const MODEL: &[u8] = include_bytes!("../../crates/core/models/salience.safetensors");

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = Model::from_bytes(bytes);
    let (mut file, header_bytes) = (MODEL.to_vec(), 8 + u64::from_le_bytes(*MODEL.first_chunk().unwrap()) as usize);
    for &[low, high, byte] in bytes.as_chunks().0 {
        file[usize::from(u16::from_le_bytes([low, high])) % header_bytes] = byte;
    }
    let _ = Model::from_bytes(&file);
});
