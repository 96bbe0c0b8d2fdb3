//! `descant-bench verify` on both devices.

use std::fs;
use std::path::Path;
use std::process::Command;

const GOLDEN: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/golden");

/// Whether it succeeded, and all that it printed.
fn verify(folder: &Path, device: &str) -> (bool, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_descant-bench"));
    let output = command.arg("verify").arg(folder).args(["--device", device]).output().unwrap();
    (output.status.success(), String::from_utf8([output.stderr, output.stdout].concat()).unwrap())
}

fn assert_all_pass(device: &str) {
    let files = glob::glob(&format!("{}/*.safetensors", glob::Pattern::escape(GOLDEN))).unwrap().count();
    let (passed, text) = verify(Path::new(GOLDEN), device);
    assert!(passed && text.ends_with(&format!("\n{files} passed, 0 failed\n")), "{text}");
}

#[test]
fn every_golden_file_passes_on_the_cpu() {
    assert_all_pass("cpu");
}

#[test]
fn every_golden_file_passes_on_the_gpu() {
    assert_all_pass("gpu");
}

/// `bytes` with the first `from` in its header replaced.
fn with_header(bytes: &[u8], from: &str, to: &str) -> Vec<u8> {
    let (size, rest) = bytes.split_first_chunk().unwrap();
    let (header, data) = rest.split_at(u64::from_le_bytes(*size) as usize);
    let header = std::str::from_utf8(header).unwrap().replacen(from, to, 1);
    [&(header.len() as u64).to_le_bytes(), header.as_bytes(), data].concat()
}

#[test]
fn a_tampered_file_fails() {
    let good = fs::read(Path::new(GOLDEN).join("conv1d_basic.safetensors")).unwrap();
    let (header_len, header) = safetensors::SafeTensors::read_metadata(&good).unwrap();
    let at = 8 + header_len + header.info("want_output").unwrap().data_offsets.0;
    let expecting = |value: f32| [&good[..at], &value.to_le_bytes(), &good[at + 4..]].concat();
    let tampered = [
        (expecting(1000.0), "is missed by"),
        (expecting(f32::NAN), "is not finite"),
        (with_header(&good, "\"conv1d\"", "\"conv9d\""), "conv9d is unknown"),
        (with_header(&good, "\"{", r#""{\"flip\":true,"#), "flip is unknown"),
        (with_header(&good, "want_grad_input", "want_something"), "want_something"),
        (good[..good.len() / 2].to_vec(), "FAILED bad"),
    ];
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("good.safetensors"), &good).unwrap();
    for (index, (bytes, cause)) in tampered.into_iter().enumerate() {
        fs::write(folder.path().join("bad.safetensors"), bytes).unwrap();
        // Only the comparison of values depends on the device.
        for device in if index == 0 { &["cpu", "gpu"][..] } else { &["cpu"] } {
            let (passed, text) = verify(folder.path(), device);
            assert!(!passed && text.contains(cause) && text.ends_with("\n1 passed, 1 failed\n"), "{cause}: {text}");
        }
    }
}

#[test]
fn an_empty_folder_is_an_error() {
    let (passed, text) = verify(tempfile::tempdir().unwrap().path(), "cpu");
    assert!(!passed && text.contains("no .safetensors file"), "{text}");
}
