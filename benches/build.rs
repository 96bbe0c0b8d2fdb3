//! Embeds the golden files, and names the commit of a release binary.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

fn git(arguments: &[&str]) -> Option<String> {
    let output = Command::new("git").args(arguments).output().ok().filter(|output| output.status.success())?;
    Some(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=tests/golden");
    let folder = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("tests/golden");
    let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "safetensors"));
    paths.sort();
    let entry = |path: &PathBuf| format!("({:?}, include_bytes!({path:?})),", path.file_stem().unwrap_or_default());
    let list = format!("&[{}]", paths.iter().map(entry).collect::<String>());
    fs::write(Path::new(&env::var("OUT_DIR")?).join("golden.rs"), list)?;

    // Other builds name no commit, and so are not rebuilt after each.
    if env::var("PROFILE")? == "release" && env::var_os("CARGO_FEATURE_CLI").is_some() {
        let described = git(&["describe", "--always", "--dirty", "--abbrev=12"]);
        if let Some((commit, log)) = described.zip(git(&["rev-parse", "--git-path", "logs/HEAD"])) {
            println!("cargo::rustc-env=DESCANT_COMMIT={commit}");
            for path in [&log, "src", "../crates", "../shaders"] {
                println!("cargo::rerun-if-changed={path}");
            }
        }
    }
    Ok(())
}
