//! The flags and progress bar of the commands that read logs.
