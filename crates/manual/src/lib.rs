//! The manual's pages as documentation, so that their Rust examples are doctests. The library crates cannot hold them,
//! because a package has no files from outside its folder.

#[cfg(doctest)]
include!(concat!(env!("OUT_DIR"), "/pages.rs"));
