//! The names of models, as logs and people write them.

/// The makers whose name Bedrock puts before a model's, after any region.
const BEDROCK_MAKERS: [&str; 2] = ["anthropic.", "openai."];

/// A model's name, taken apart.
#[derive(Clone, Debug)]
pub(super) struct ModelName {
    /// What stands before the last slash.
    pub(super) provider: Option<String>,
    /// Claude Code marks a longer context as `[1m]`.
    pub(super) mark: Option<String>,
    /// Whether it is a Bedrock id whose requests stay in one region.
    pub(super) is_regional: bool,
    id: String,
}

/// How closely one name stands for another, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Likeness {
    /// It is one word of it, such as `sonnet`.
    Family,
    /// It lacks only the date.
    Undated,
    /// They differ at most in spelling.
    Same,
}

impl ModelName {
    pub(super) fn new(text: &str) -> Self {
        let text = text.trim();
        let (text, mark) = text.split_once('[').map_or((text, None), |(a, b)| (a, Some(b)));
        let (provider, id) = text.rsplit_once('/').map_or((None, text), |(a, b)| (Some(a), b));
        let bedrock = BEDROCK_MAKERS.iter().find_map(|maker| id.split_once(maker));
        let bedrock = bedrock.filter(|(region, _)| region.is_empty() || region.ends_with('.'));
        let id = bedrock.map_or(id, |(_, id)| without_revision(id));
        // Vertex writes `claude-3-5-sonnet-v2@20241022`.
        let (id, date) =
            id.split_once('@').map_or((id, None), |(id, date)| (without_revision(id), Some(date)));
        let mut plain = id.replace('.', "-");
        plain.extend(
            date.filter(|&date| date != "default").into_iter().flat_map(|date| ["-", date]),
        );
        plain.make_ascii_lowercase();
        let is_regional = bedrock.is_some_and(|(region, _)| region != "global.");
        Self {
            provider: provider.map(str::to_ascii_lowercase),
            mark: mark.map(str::to_ascii_lowercase),
            is_regional,
            id: plain,
        }
    }

    /// The maker's name for it, in lower case and with dashes for dots.
    pub(super) fn id(&self) -> &str {
        &self.id
    }

    /// The id without its date, if it ends in one.
    pub(super) fn undated(&self) -> Option<&str> {
        ["-20######", "-20##-##-##"].into_iter().find_map(|shape| {
            let (name, end) = self.id.split_at_checked(self.id.len().checked_sub(shape.len())?)?;
            let fits =
                |(byte, of): (u8, u8)| if of == b'#' { byte.is_ascii_digit() } else { byte == of };
            end.bytes().zip(shape.bytes()).all(fits).then_some(name)
        })
    }

    /// This name with the id of `model`, if it stands for that.
    pub(super) fn resolved_to(self, model: Self) -> Option<Self> {
        self.likeness(&model)?;
        Some(Self {
            provider: self.provider.or(model.provider),
            mark: self.mark.or(model.mark),
            is_regional: self.is_regional || model.is_regional,
            id: model.id,
        })
    }

    /// How this stands for `model`, if it does. A prefix is not enough: `gpt-5` is not `gpt-5-pro`.
    pub(super) fn likeness(&self, model: &ModelName) -> Option<Likeness> {
        if self.id == model.id {
            Some(Likeness::Same)
        } else if model.undated() == Some(&self.id) {
            Some(Likeness::Undated)
        } else {
            let is_word = !self.id.is_empty() && self.id.chars().all(char::is_alphabetic);
            (is_word && model.id.split('-').any(|word| word == self.id)).then_some(Likeness::Family)
        }
    }
}

/// Drops a cloud's `-v1` or `-v1:0`.
fn without_revision(id: &str) -> &str {
    let is_revision = |end: &str| {
        !end.is_empty() && end.bytes().all(|byte| byte.is_ascii_digit() || byte == b':')
    };
    id.rsplit_once("-v").filter(|(_, end)| is_revision(end)).map_or(id, |(name, _)| name)
}
