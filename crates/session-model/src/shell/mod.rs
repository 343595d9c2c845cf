//! Just enough of the shell's grammar to tell which programs a command runs, and on what.

mod label;
mod lexer;
mod words;

use std::ops::Range;

pub use self::label::Programs;

/// Programs that pass on some of their input, so that a tool's result could replace the pipeline.
const TEXT_FILTERS: &[&str] = &[
    "awk", "cat", "column", "cut", "egrep", "expand", "fgrep", "fmt", "fold", "grep", "head",
    "less", "more", "nl", "paste", "rev", "rg", "sed", "sort", "tac", "tail", "tr", "uniq", "wc",
];

/// The simple commands of a script, outside command substitutions. Reused from call to call.
#[derive(Debug, Default)]
pub struct Script {
    /// The words, unquoted, one after another.
    text: String,
    words: Vec<Range<usize>>,
    commands: Vec<Simple>,
}

#[derive(Debug)]
struct Simple {
    /// Where its program's name stands in the text, and which words are its arguments.
    program: Range<usize>,
    arguments: Range<usize>,
    /// Whether nothing is piped or fed into it.
    is_head: bool,
    /// The output of the commands from this index up to this one does not reach the model.
    diverted_from: usize,
}

impl Script {
    /// Reads `source` in place of what this held. Any text is some script.
    pub fn parse(&mut self, source: &str) -> &Self {
        self.text.clear();
        self.words.clear();
        self.commands.clear();
        lexer::Lexer::new(source, self).run();

        let mut diverted_from = usize::MAX;
        for command in self.commands.iter_mut().rev() {
            diverted_from = diverted_from.min(command.diverted_from);
            command.diverted_from = diverted_from;
        }
        self
    }

    /// The commands into which nothing is piped or fed.
    pub fn heads(&self) -> impl Iterator<Item = Command<'_>> {
        self.commands().filter(|command| command.is_head)
    }

    /// Whether it sleeps and does nothing else, but for printing a word or two.
    pub(crate) fn only_sleeps(&self) -> bool {
        let mut others = self.commands().filter(|command| command.program != "echo").peekable();
        others.peek().is_some() && others.all(|command| command.program == "sleep")
    }

    /// All its commands, in order.
    pub fn commands(&self) -> impl Iterator<Item = Command<'_>> {
        self.commands.iter().enumerate().map(|(index, simple)| Command {
            text: &self.text,
            program: &self.text[simple.program.clone()],
            arguments: &self.words[simple.arguments.clone()],
            is_head: simple.is_head,
            reaches_model: index < simple.diverted_from,
        })
    }
}

fn file_name(path: &str) -> &str {
    &path[path.bytes().rposition(|byte| byte == b'/').map_or(0, |slash| slash + 1)..]
}

/// One program with its arguments.
#[derive(Debug)]
pub struct Command<'a> {
    text: &'a str,
    program: &'a str,
    arguments: &'a [Range<usize>],
    is_head: bool,
    reaches_model: bool,
}

impl<'a> Command<'a> {
    /// The program's name, without its folder.
    pub fn program(&self) -> &'a str {
        self.program
    }

    /// Whether nothing is piped or fed into it.
    pub fn is_head(&self) -> bool {
        self.is_head
    }

    /// Whether its output goes to no file, and through nothing but text filters.
    pub fn reaches_model(&self) -> bool {
        self.reaches_model
    }

    /// Its arguments, unquoted.
    pub fn arguments(&self) -> impl Iterator<Item = &'a str> + Clone + use<'a> {
        let text = self.text;
        self.arguments.iter().map(move |word| &text[word.clone()])
    }

    /// The arguments that are no options.
    pub fn operands(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.arguments().filter(|word| !word.starts_with('-'))
    }

    /// The arguments from the subcommand on, past options such as git's `-C DIR`.
    pub fn subcommand(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let mut is_value = false;
        self.arguments().skip_while(move |word| {
            std::mem::replace(&mut is_value, matches!(*word, "-C" | "-c")) || word.starts_with('-')
        })
    }

    /// The folder that it changes to, if it is a `cd`.
    pub fn destination(&self) -> Option<&'a str> {
        matches!(self.program, "cd" | "pushd").then(|| self.operands().next()).flatten()
    }

    /// The files that it prints, if it is one of the usual ways to read them.
    pub fn files_shown(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let (is_sed, program) = (self.program == "sed", self.program);
        let prints = match program {
            "cat" | "nl" | "head" | "tail" => true,
            _ => is_sed && self.arguments().any(|word| word.starts_with("-n")),
        };
        let (mut awaits_script, mut is_value) = (is_sed, false);
        let words = (prints && self.reaches_model).then(|| self.arguments());
        words.into_iter().flatten().filter(move |word| {
            let takes_value = matches!(
                (program, *word),
                ("head" | "tail", "-n" | "-c")
                    | ("nl", "-b" | "-w" | "-s" | "-v" | "-n")
                    | ("sed", "-e")
            );
            awaits_script &= !takes_value;
            let is_operand =
                !std::mem::replace(&mut is_value, takes_value) && !word.starts_with('-');
            is_operand && !std::mem::take(&mut awaits_script) && !word.contains(['$', '*', '?'])
        })
    }

    /// Whether it passes on some of its input.
    pub fn is_text_filter(&self) -> bool {
        TEXT_FILTERS.contains(&self.program)
    }
}

#[cfg(test)]
mod tests;
