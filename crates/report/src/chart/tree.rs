//! A whole that divides into parts, and those into parts of their own.

use super::Ink;
use crate::Unit;

/// Bars that open to show what each is made of. Only a page has it.
#[derive(Clone, Debug, PartialEq)]
pub struct Tree {
    /// How to read it.
    pub caption: String,
    /// The unit of every branch.
    pub unit: Unit,
    /// The parts of the whole, in order. An ink is that of a branch and of all under it.
    pub branches: Vec<(Ink, Branch)>,
}

/// A bar of a [`Tree`].
#[derive(Clone, Debug, PartialEq)]
pub struct Branch {
    /// Its name.
    pub label: String,
    /// A few quieter words after the name.
    pub detail: String,
    /// Its size.
    pub value: f64,
    /// What it opens to show.
    pub parts: Vec<Branch>,
}

impl Branch {
    /// A branch that does not open.
    pub fn new(label: impl Into<String>, detail: impl Into<String>, value: f64) -> Self {
        Self { label: label.into(), detail: detail.into(), value, parts: Vec::new() }
    }
}
