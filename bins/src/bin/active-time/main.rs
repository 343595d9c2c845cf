//! `active-time`.

fn main() {}
