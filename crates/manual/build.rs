//! Makes a module of every page with a Rust example, so that none can be forgotten.

use std::error::Error;
use std::path::Path;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=../../docs");
    let mut modules = String::new();
    for pattern in ["../../README.md", "../descant/README.md", "../../docs/*.md"] {
        for page in glob::glob(pattern)? {
            let (page, number) = (std::path::absolute(page?)?, modules.lines().count());
            if fs::read_to_string(&page)?.contains("```rust") {
                modules += &format!("#[doc = include_str!({page:?})] mod page_{number} {{}}\n");
            }
        }
    }
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("pages.rs"), modules)?)
}
