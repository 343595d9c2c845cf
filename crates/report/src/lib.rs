//! Renders toolgauge's results for terminals, Markdown, CSV, JSON and HTML.
