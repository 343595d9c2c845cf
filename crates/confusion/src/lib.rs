//! Scores how well a model uses its tools, from session logs.
