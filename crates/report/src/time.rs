//! The report on where the time went.
