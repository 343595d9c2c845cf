//! Splits an agent run's time into work and wait, from session logs.
