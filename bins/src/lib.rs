//! tool-cost, active-time and tool-ab: measure a coding agent's tools.
