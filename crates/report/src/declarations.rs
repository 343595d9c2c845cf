//! The report on what tools cost in context.
