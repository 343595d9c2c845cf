//! The report on how tools were used.
