//! Telling whether a text names a file.

use memchr::memmem::Finder;
use session_model::ResultText;
use session_model::path::{has_drive, resolve};

/// A file, and the ways to name it.
#[derive(Debug)]
pub struct FileNames {
    as_given: String,
    absolute: String,
    file_name: Finder<'static>,
}

impl FileNames {
    /// The file at `path`, which is absolute or relative to `base`.
    pub fn new(base: &str, path: &str) -> Self {
        let mut absolute = String::new();
        resolve(base, path, &mut absolute);
        let file_name = Finder::new(absolute.rsplit('/').next().unwrap_or_default()).into_owned();
        Self { as_given: path.trim_start_matches("./").to_owned(), absolute, file_name }
    }

    /// Its whole path, with `/` between the parts.
    pub(crate) fn absolute(&self) -> &str {
        &self.absolute
    }

    /// Whether it is worth unescaping `text` to look: most names stand in a log as they are.
    pub(super) fn may_be_in(&self, text: ResultText<'_>) -> bool {
        let is_escaped = |byte: &u8| matches!(byte, ..b' ' | b'"' | b'\\');
        self.file_name.needle().iter().any(is_escaped)
            || [text.head, text.escaped_body]
                .iter()
                .any(|part| self.file_name.find(part.as_bytes()).is_some())
    }

    /// Whether `text` has its absolute path, or a path below that, and not just a longer name.
    pub fn is_reached_in(&self, text: &str) -> bool {
        let (text, path) = (text.as_bytes(), self.absolute.as_bytes());
        let mut ends = self.file_name.find_iter(text).map(|at| at + self.file_name.needle().len());
        ends.any(|end| {
            (text.get(end) == Some(&b'/') || ends_path(&text[end..], path.last()))
                && ends_with_path(&text[..end], path)
        })
    }

    /// Whether `text` has its whole path: as given, absolute, or relative to one of `folders`,
    /// each of which is a base and a path from there.
    pub(crate) fn is_named_in(&self, text: &[u8], folders: &[(&str, &str)]) -> bool {
        let length = self.file_name.needle().len();
        let ends = self.file_name.find_iter(text).map(|start| start + length);
        let mut ends =
            ends.filter(|&end| ends_path(&text[end..], self.absolute.as_bytes().last())).peekable();
        if length == 0 || ends.peek().is_none() {
            return false;
        }
        let mut names = vec![self.as_given.as_str(), &self.absolute];
        let mut folder = String::new();
        for (base, path) in folders {
            resolve(base, path, &mut folder);
            let below = self.absolute.strip_prefix(folder.trim_end_matches('/'));
            names.extend(
                below.and_then(|below| below.strip_prefix('/')).filter(|_| !folder.is_empty()),
            );
        }
        ends.any(|end| names.iter().any(|name| ends_with_path(&text[..end], name.as_bytes())))
    }
}

fn is_in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-')
}

/// Whether a letter beyond ASCII, next to the name's byte `beside`, is part of a longer name.
/// Chinese and Japanese prose sets a Latin name off with no space.
fn continues_name(neighbour: Option<char>, beside: Option<&u8>) -> bool {
    const FIRST_CJK: char = '\u{2e80}';
    neighbour.is_some_and(|letter| {
        letter.is_alphanumeric()
            && (letter < FIRST_CJK || beside.is_some_and(|byte| !byte.is_ascii()))
    })
}

fn ends_with_colour(text: &[u8]) -> bool {
    let parameters =
        text.iter().rev().skip(1).take_while(|byte| matches!(byte, b'0'..=b'9' | b';')).count();
    text[..text.len() - 1 - parameters].ends_with(b"\x1b[")
}

/// A full stop may end a sentence, and a search prints context as `path-12-text`.
fn ends_path(after: &[u8], last: Option<&u8>) -> bool {
    match after {
        [b'.', next, ..] => !is_in_name(*next),
        [b'-', rest @ ..] => {
            let digits = rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
            digits > 0 && rest.get(digits) == Some(&b'-')
        }
        [0x80..=0xff, ..] => !continues_name(
            after[..after.len().min(4)]
                .utf8_chunks()
                .flat_map(|chunk| chunk.valid().chars())
                .next(),
            last,
        ),
        [next, ..] => !is_in_name(*next) && !matches!(next, b'/' | b'~'),
        [] => true,
    }
}

fn ends_with_path(text: &[u8], path: &[u8]) -> bool {
    let Some(start) = text.len().checked_sub(path.len()) else { return false };
    let (before, found) = text.split_at(start);
    let plain = |(index, byte): (usize, &u8)| match byte {
        b'\\' => b'/',
        _ if index == 0 && has_drive(path) => byte.to_ascii_uppercase(),
        _ => *byte,
    };
    if !found.iter().enumerate().map(plain).eq(path.iter().enumerate().map(plain)) {
        return false;
    }
    match before.strip_suffix(b"./").or(before.strip_suffix(b".\\")).unwrap_or(before) {
        // Output wrapped in JSON has its line breaks escaped.
        [] | [.., b'\\', b'n' | b't'] => true,
        url if url.ends_with(b"file://") => true,
        [.., 0x80..=0xff] => {
            let tail = before[before.len().saturating_sub(4)..].utf8_chunks();
            !continues_name(tail.flat_map(|chunk| chunk.valid().chars()).last(), path.first())
        }
        coloured @ [.., b'm' | b'K'] if ends_with_colour(coloured) => true,
        [.., last] => !is_in_name(*last) && !matches!(last, b'.' | b'/' | b'\\'),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_paths_reach_a_folder() {
        let folder = FileNames::new("/", "/src/app");
        let texts =
            ["cd /src/app", "cat '/src/app/a'", "file:///src/app", "/src/app-two", "/old/src/app"];
        assert_eq!(texts.map(|text| folder.is_reached_in(text)), [true, true, true, false, false]);
    }

    #[test]
    fn resolves_lexically() {
        let mut resolved = String::new();
        for (base, path, expected) in [
            ("/a/b", "./c//d", "/a/b/c/d"),
            ("/a/b", "../../c", "/c"),
            ("/a", "/x/y/..", "/x"),
            ("", "../a", "../a"),
            (r"c:\a", r"b\c", "C:/a/b/c"),
        ] {
            resolve(base, path, &mut resolved);
            assert_eq!(resolved, expected);
        }
    }

    #[test]
    fn only_a_whole_path_names_the_file() {
        let target = FileNames::new("/app", "/app/src/a.ts");
        let named = |text: &str| target.is_named_in(text.as_bytes(), &[("", "/app")]);
        for text in [
            "src/a.ts",
            "./src/a.ts:3:x",
            "(/app/src/a.ts)",
            "see src/a.ts.",
            "src/a.ts-3-x",
            r"x\nsrc/a.ts",
        ] {
            assert!(named(text), "{text}");
        }
        for text in [
            "a.ts",
            "src/a.ts.bak",
            "src/a.tsx",
            "lib/src/a.ts",
            "../src/a.ts",
            "src/a.ts/x",
            "/src/a.ts",
        ] {
            assert!(!named(text), "{text}");
        }
    }

    #[test]
    fn letters_beyond_ascii_are_part_of_a_name_and_colours_are_not() {
        let named =
            |file, text: &str| FileNames::new("/app", file).is_named_in(text.as_bytes(), &[]);
        assert!(
            !named("設定.md", "旧設定.md") && !named("s.md", "cafés.md") && !named("caf", "café")
        );
        assert!(
            named("a.ts", "請修改a.ts吧")
                && named("a.ts", "“a.ts”")
                && named("a.ts", "\x1b[35m\x1b[Ka.ts\x1b[m")
        );
    }

    #[test]
    fn windows_paths_match_with_either_separator() {
        let target = FileNames::new(r"C:\app", r"c:\app\src\a.ts");
        let named = |text: &str| target.is_named_in(text.as_bytes(), &[("", r"C:\app")]);
        assert!(named(r".\src\a.ts") && named("src/a.ts") && named("C:/app/src/a.ts"));
        assert!(!named(r"lib\src\a.ts"));
    }
}
