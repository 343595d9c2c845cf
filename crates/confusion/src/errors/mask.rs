//! Making like messages equal.
//!
//! ```text
//! Found 3 matches in src/a.ts. Give more context.      Found N matches in PATH
//! ```

/// Messages that agree this far are alike.
const LONGEST: usize = 120;

/// A full stop after less than this ends no more than a heading.
const SHORTEST_SENTENCE: usize = 20;

/// Appends the first sentence of `message` to `out`, with paths and numbers masked.
pub(super) fn mask(message: &str, out: &mut String) {
    for word in message.split_ascii_whitespace() {
        if !out.is_empty() {
            out.push(' ');
        }
        let inner = word.trim_start_matches(is_punctuation);
        out.push_str(&word[..word.len() - inner.len()]);
        let bare = inner.trim_end_matches(|last| is_punctuation(last) || last == '.');
        mask_word(bare, out);
        out.push_str(&inner[bare.len()..]);
        if out.len() > LONGEST {
            out.truncate(out.floor_char_boundary(LONGEST));
            return out.push('…');
        }
        if out.len() > SHORTEST_SENTENCE && out.ends_with('.') && !bare.is_empty() {
            break;
        }
    }
    out.truncate(out.trim_end_matches(['.', ':']).len());
}

fn is_punctuation(character: char) -> bool {
    matches!(character, '\'' | '"' | '`' | '(' | ')' | '[' | ']' | ',' | ':' | ';' | '‘' | '’')
}

fn mask_word(word: &str, out: &mut String) {
    if is_path(word) {
        return out.push_str("PATH");
    }
    // An id in hexadecimal is a number too.
    let is_in_number = |byte: u8| byte.is_ascii_hexdigit() || b".-".contains(&byte);
    if word.bytes().any(|byte| byte.is_ascii_digit()) && word.bytes().all(is_in_number) {
        return out.push('N');
    }
    let mut rest = word;
    while let Some(at) = rest.find(|next: char| next.is_ascii_digit() || next == '\x1b') {
        out.push_str(&rest[..at]);
        rest = match rest[at..].strip_prefix('\x1b') {
            Some(colour) => colour.split_once(char::is_alphabetic).map_or("", |(_, after)| after),
            None => {
                out.push('N');
                rest[at..].trim_start_matches(|next: char| next.is_ascii_digit())
            }
        };
    }
    out.push_str(rest);
}

fn is_path(word: &str) -> bool {
    let is_extension = |ending: &str| {
        (1..=5).contains(&ending.len())
            && ending.starts_with(|first: char| first.is_ascii_lowercase())
            && ending.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit())
    };
    let name = word.split(':').next().unwrap_or_default();
    word.contains(['/', '\\']) || name.rsplit_once('.').is_some_and(|(_, end)| is_extension(end))
}
