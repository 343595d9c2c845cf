//! Whether one call of a dedicated tool could stand in for a shell command.
//!
//! The tools of every host read one range of one file, or search one place for one pattern.

use session_model::shell::{Command, Script};

/// The only command of `script` that does anything, if a tool's limit could replace what follows it.
pub(crate) fn sole_command(script: &Script) -> Option<Command<'_>> {
    let is_idle = |command: &Command<'_>| match command.program() {
        "cd" | "true" | ":" => true,
        "echo" => command.reaches_model() && !command.arguments().any(|word| word.contains('$')),
        _ => false,
    };
    let mut commands = script.commands().filter(|command| !is_idle(command));
    let first = commands.next().filter(|first| first.is_head() && first.reaches_model())?;
    let only_limits = |next: Command<'_>| {
        !next.is_head()
            && match next.program() {
                "head" => true,
                "sort" => first.program() == "find" && next.arguments().next().is_none(),
                _ => false,
            }
    };
    commands.all(only_limits).then_some(first)
}

/// Whether `cat` prints one whole file as it is.
pub(crate) fn prints_one_file(cat: &Command<'_>) -> bool {
    cat.arguments().filter(|word| *word != "-n").count() == 1 && cat.files_shown().count() == 1
}

/// Whether `sed -n` prints one range of lines of one file.
pub(crate) fn prints_one_range(sed: &Command<'_>) -> bool {
    let is_range = |script: &str| {
        let lines = script.strip_suffix('p').unwrap_or_default();
        !lines.is_empty()
            && lines.bytes().all(|byte| byte.is_ascii_digit() || b",$+".contains(&byte))
    };
    let mut operands = sed.operands();
    operands.next().is_some_and(is_range) && operands.count() == 1 && sed.files_shown().count() == 1
}

/// Whether `grep` or its like prints the lines or the files that match, in one place.
pub(crate) fn searches_one_place(grep: &Command<'_>) -> bool {
    let mut words = grep.arguments();
    if grep.program() == "git" {
        words.find(|word| *word == "grep");
    }
    let (mut operands, mut has_pattern, mut last) = (0, false, "");
    while let Some(word) = words.next() {
        let name = word.split('=').next().unwrap_or(word);
        match name {
            "-e" | "--regexp" => has_pattern = words.next().is_some(),
            "-A" | "-B" | "-C" | "-g" | "-t" | "--glob" | "--type" | "--include" | "--context" => {
                _ = (name == word).then(|| words.next());
            }
            "--"
            | "--line-number"
            | "--ignore-case"
            | "--recursive"
            | "--fixed-strings"
            | "--hidden"
            | "--files-with-matches"
            | "--no-heading"
            | "--color"
            | "--exclude-dir" => {}
            _ => match word.strip_prefix('-') {
                Some(flags)
                    if flags.bytes().all(|flag| b"rRnHiIlEFPSswABC0123456789".contains(&flag)) =>
                {
                    _ = flags.ends_with(['A', 'B', 'C']).then(|| words.next());
                }
                Some(_) => return false,
                None => (operands, last) = (operands + 1, word),
            },
        }
    }
    match operands + usize::from(has_pattern) {
        1 => true,
        2 => !last.contains('$'),
        _ => false,
    }
}

/// Whether `find` asks for no more than the files of one folder by name.
pub(crate) fn finds_by_name(find: &Command<'_>) -> bool {
    let mut words = find.arguments().skip(1);
    while let Some(word) = words.next() {
        let fits = match word {
            "-name" | "-iname" | "-path" | "-maxdepth" => words.next().is_some(),
            "-type" => words.next() == Some("f"),
            _ => matches!(word, "-o" | "(" | ")" | "-print"),
        };
        if !fits {
            return false;
        }
    }
    find.arguments().next().is_some_and(|folder| !folder.contains('$'))
}
