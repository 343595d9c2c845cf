//! Measures what each tool's declaration adds to a model request.
