//! `tool-ab`.

fn main() {}
