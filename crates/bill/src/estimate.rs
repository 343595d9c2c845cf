//! How many tokens a text makes, by the model's tokenizer.

/// Models that share a tokenizer, or near enough.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Family {
    /// OpenAI's models, and any whose tokenizer is not known.
    #[default]
    O200k,
    /// Claude up to 4.6.
    EarlyClaude,
    /// Claude from Opus 4.7 on.
    LaterClaude,
}

impl Family {
    /// The family of the model that a log or a person calls `model`.
    pub fn of(model: &str) -> Self {
        if model.contains("claude") { Self::EarlyClaude } else { Self::O200k }
    }
}

/// What an estimate needs to know of a tool's declaration, measured once for every family.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct DeclarationSize {
    characters: u64,
}

impl DeclarationSize {
    /// The size of a declaration in compact JSON, or of its line in a prompt.
    pub fn of(text: &str) -> Self {
        Self { characters: text.chars().count() as u64 }
    }

    /// The tokens that it makes for a model of `family`, unrounded.
    pub fn tokens(self, _family: Family) -> f64 {
        self.characters as f64 / 4.0
    }
}

impl std::ops::Add for DeclarationSize {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { characters: self.characters + other.characters }
    }
}
