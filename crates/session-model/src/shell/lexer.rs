//! Splitting a script into pipelines and commands.

use super::{Script, Simple, TEXT_FILTERS, file_name};

/// Substitutions nested deeper than this are taken as plain text.
pub(super) const MAX_SUBSTITUTION_DEPTH: u8 = 32;

pub(super) struct Lexer<'a> {
    pub(super) source: &'a str,
    pub(super) at: usize,
    pub(super) script: &'a mut Script,
    /// How many command substitutions enclose this.
    pub(super) depth: u8,
    group: Group,
    enclosing: Vec<Group>,
    /// The open command's first word, and whether it writes to a file or reads a here-document.
    first_word: usize,
    redirected: bool,
    fed: bool,
    /// Whether a `|` stands right before the open command.
    after_pipe: bool,
    /// The delimiters of here-documents that start on the next line.
    here_documents: Vec<String>,
}

/// The script, or a subshell, brace group, loop or conditional in it.
#[derive(Clone, Copy, Default)]
struct Group {
    /// The index of the first command of the open pipeline.
    pipeline: usize,
    /// Whether that pipeline has had a `|`, and whether the group itself stands after one.
    piped: bool,
    inside_pipe: bool,
    is_case: bool,
    in_pattern: bool,
}

impl<'a> Lexer<'a> {
    pub(super) fn new(source: &'a str, script: &'a mut Script) -> Self {
        Self {
            source,
            at: 0,
            script,
            depth: 0,
            group: Group::default(),
            enclosing: Vec::new(),
            first_word: 0,
            redirected: false,
            fed: false,
            after_pipe: false,
            here_documents: Vec::new(),
        }
    }

    pub(super) fn rest(&self) -> &'a [u8] {
        self.source.as_bytes().get(self.at..).unwrap_or_default()
    }

    /// Reads to the end, or past the `)` that closes a substitution.
    pub(super) fn run(&mut self) {
        loop {
            match self.rest() {
                [] => break,
                [b' ' | b'\t' | b'\r', ..] => self.at += 1,
                [b'\\', b'\n', ..] => self.at += 2,
                [b'#', ..] => self.skip_to(b'\n'),
                [b'\n', ..] => self.newline(),
                [b'&', b'>', ..] => self.at += 1,
                [b';', b';', ..] => {
                    self.end_pipeline(2);
                    self.group.in_pattern = self.group.is_case;
                }
                [b'&', b'&', ..] | [b'|', b'|', ..] => self.end_pipeline(2),
                [b';' | b'&', ..] => self.end_pipeline(1),
                [b'|', next @ ..] => {
                    self.at += if next.first() == Some(&b'&') { 2 } else { 1 };
                    self.end_command();
                    (self.group.piped, self.after_pipe) = (true, true);
                }
                [b'(', b'(', ..] => self.skip_balanced(b'(', b')'),
                [b'(', ..] => {
                    self.at += 1;
                    if !self.group.in_pattern {
                        self.open_group();
                    }
                }
                [b')', ..] if self.group.in_pattern => {
                    self.end_pipeline(1);
                    self.group.in_pattern = false;
                }
                [b')', ..] => {
                    self.at += 1;
                    if self.enclosing.is_empty() && self.depth > 0 {
                        break;
                    }
                    self.close_group();
                }
                [b'<' | b'>', b'(', ..] => self.command_word(),
                [b'<' | b'>', ..] => self.redirection(true),
                [digit @ b'0'..=b'9', b'<' | b'>', ..] => {
                    self.at += 1;
                    self.redirection(*digit == b'1');
                }
                _ => self.command_word(),
            }
        }
        self.end_command();
    }

    fn has_words(&self) -> bool {
        self.script.words.len() > self.first_word
    }

    fn command_word(&mut self) {
        let start = self.at;
        let word = self.word();
        if self.has_words() {
            return self.script.words.push(word);
        }
        // Quoting a keyword makes it a plain word, so these are told from the source.
        match &self.source[start..self.at] {
            "{" | "if" | "while" | "until" => self.open_group(),
            "}" | "fi" | "done" | "esac" => self.close_group(),
            "then" | "else" | "elif" | "do" | "!" | "time" => {}
            keyword @ ("for" | "select" | "case") => {
                self.open_group();
                self.script.words.push(word);
                (self.group.is_case, self.group.in_pattern) =
                    (keyword == "case", keyword == "case");
            }
            text if is_assignment(text) => {}
            _ => self.script.words.push(word),
        }
    }

    fn redirection(&mut self, of_output: bool) {
        let rest = self.rest();
        let length = rest.iter().take(3).take_while(|byte| b"<>&|".contains(byte)).count();
        let operator = &rest[..length];
        self.at += length + usize::from(rest.starts_with(b"<<-"));
        self.at += self.rest().iter().take_while(|byte| b" \t".contains(byte)).count();
        let target = self.word();
        let target = &self.script.text[target];
        match operator {
            b"<<" => self.here_documents.push(target.to_owned()),
            b">&" if matches!(target, "1" | "2") => {}
            [b'>', ..] => {
                self.redirected |= of_output && !matches!(target, "/dev/stdout" | "/dev/stderr")
            }
            _ => {}
        }
        self.fed |= operator.starts_with(b"<<");
    }

    fn newline(&mut self) {
        // A pipeline goes on after a `|` at the end of a line.
        let continues = self.after_pipe && !self.has_words();
        if continues {
            self.at += 1
        } else {
            self.end_pipeline(1)
        }
        for delimiter in std::mem::take(&mut self.here_documents) {
            while !self.rest().is_empty() {
                let start = self.at;
                self.skip_to(b'\n');
                let line = &self.source[start..self.at];
                self.at = self.source.len().min(self.at + 1);
                if line.trim_start_matches('\t').trim_end_matches('\r') == delimiter {
                    break;
                }
            }
        }
    }

    fn end_command(&mut self) {
        let words = self.first_word..self.script.words.len();
        (self.first_word, self.after_pipe) = (words.end, false);
        let (mut diverts, fed) =
            (std::mem::take(&mut self.redirected), std::mem::take(&mut self.fed));
        if !words.is_empty() && !self.group.in_pattern {
            let piped = self.group.piped;
            let path = self.script.words[words.start].clone();
            let name = file_name(&self.script.text[path.clone()]);
            diverts |= piped && !TEXT_FILTERS.contains(&name);
            let (program, arguments) =
                (path.end - name.len()..path.end, words.start + 1..words.end);
            let is_head = !(piped || self.group.inside_pipe || fed);
            self.script.commands.push(Simple {
                program,
                arguments,
                is_head,
                diverted_from: usize::MAX,
            });
        }
        if diverts {
            self.divert_pipeline();
        }
    }

    fn divert_pipeline(&mut self) {
        if let Some(last) = self.script.commands.last_mut() {
            last.diverted_from = last.diverted_from.min(self.group.pipeline);
        }
    }

    fn end_pipeline(&mut self, operator_length: usize) {
        self.at += operator_length;
        self.end_command();
        (self.group.pipeline, self.group.piped) = (self.script.commands.len(), false);
    }

    fn open_group(&mut self) {
        self.end_command();
        if self.group.piped {
            self.divert_pipeline();
        }
        let inside_pipe = self.group.piped || self.group.inside_pipe;
        let inner = Group { pipeline: self.script.commands.len(), inside_pipe, ..Group::default() };
        self.enclosing.push(std::mem::replace(&mut self.group, inner));
    }

    fn close_group(&mut self) {
        self.end_command();
        self.group = self.enclosing.pop().unwrap_or(self.group);
    }
}

fn is_assignment(word: &str) -> bool {
    let name =
        word.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count();
    name > 0 && (word[name..].starts_with('=') || word[name..].starts_with("+="))
}
