//! `tool-cost`.

fn main() {}
