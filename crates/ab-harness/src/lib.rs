//! Runs cost-capped A/B experiments on agent tools and rules on them.
