//! Blind review of transcripts.
