//! From runs to summaries and verdicts.
