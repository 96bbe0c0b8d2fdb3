//! The `descant` command.
fn main() {}
