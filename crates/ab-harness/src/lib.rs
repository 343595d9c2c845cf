//! Runs cost-capped A/B experiments on agent tools and rules on them.

pub mod analysis;
mod money;
pub mod review;
pub mod stats;
pub mod stored;

pub use money::{Price, Usd};
