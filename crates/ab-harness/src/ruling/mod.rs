//! Ruling on finished runs. Nothing here launches anything.

pub mod analysis;
pub mod review;
pub mod stats;
