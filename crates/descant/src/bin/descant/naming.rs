//! Gives every input of a batch its own output name.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

/// The output for each path: `a.wav` gives `a.csv`. Inputs that would share a name keep their extensions
/// (`a.wav.csv`, `a.flac.csv`), and are numbered if that is not enough (`a.wav.2.csv`).
pub fn output_names(inputs: &[&Path], extension: &str) -> Vec<PathBuf> {
    let plain: Vec<PathBuf> = inputs.iter().map(|input| input.with_extension(extension)).collect();
    let mut claims = HashMap::new();
    for name in &plain {
        *claims.entry(folded(name)).or_insert(0) += 1;
    }
    let mut taken: HashSet<String> = claims.keys().cloned().collect();
    let mut distinct = |input: &Path| {
        let mut name = suffixed(input, extension);
        for number in 2.. {
            if taken.insert(folded(&name)) {
                break;
            }
            name = suffixed(input, &format!("{number}.{extension}"));
        }
        name
    };
    inputs
        .iter()
        .zip(plain)
        .map(|(input, name)| if claims[&folded(&name)] == 1 { name } else { distinct(input) })
        .collect()
}

/// A hash of a relative path that is the same on every machine and in every release.
pub fn fingerprint(path: &Path) -> u64 {
    let bytes = path.iter().flat_map(|part| part.as_encoded_bytes().iter().chain(b"/")).copied();
    // FNV-1a, whose low bits mix poorly until the high ones are folded in.
    let step = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    let hash = bytes.fold(0xcbf2_9ce4_8422_2325, step);
    hash ^ (hash >> 32)
}

fn suffixed(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(format!(".{suffix}"));
    name.into()
}

/// Names that differ only in case are one file on most disks of macOS and Windows.
fn folded(path: &Path) -> String {
    path.to_string_lossy().to_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_never_collide() {
        for (inputs, expected) in [
            (["a.wav", "b.v2.wav", "sub/a.wav"], ["a.csv", "b.v2.csv", "sub/a.csv"]),
            (["a.wav", "a.flac", "b"], ["a.wav.csv", "a.flac.csv", "b.csv"]),
            (["A.wav", "a.wav", "a.wav"], ["A.wav.csv", "a.wav.2.csv", "a.wav.3.csv"]),
            (["a.wav", "a.flac", "a.wav.mp3"], ["a.wav.2.csv", "a.flac.csv", "a.wav.csv"]),
        ] {
            assert_eq!(output_names(&inputs.map(Path::new), "csv"), expected.map(PathBuf::from));
        }
    }
}
