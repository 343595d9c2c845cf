//! One row per call or request, for other programs.
