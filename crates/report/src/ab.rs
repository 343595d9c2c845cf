//! The report on an A/B experiment.
