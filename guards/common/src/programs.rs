//! What the guards read alike in the arguments of common programs.

use hookcell_sdk::shell::{Command, GitCommand, Options, Script, Stdin, Word, name_matches};

/// Whether one of `words` is among the arguments.
pub fn says(args: &[Word], words: &[&str]) -> bool {
    args.iter().any(|arg| words.contains(&arg.text()))
}

/// The first of the words, such as a subcommand, or else the empty string.
pub fn first_text(words: &[Word]) -> &str {
    words.first().map_or("", Word::text)
}

/// What tells one word of a command from another, as a key for a set.
pub fn spelling(word: &Word) -> (&str, &str) {
    (word.raw(), word.text())
}

/// The wrappers and shells that run `command`, the nearest first.
pub fn ancestors<'a>(script: &'a Script, command: &Command) -> impl Iterator<Item = &'a Command> + use<'a> {
    let parent_of = |command: &Command| script.commands.get(command.parent?);
    std::iter::successors(parent_of(command), move |command| parent_of(command))
}

/// The options between `git` and its subcommand. `None` for a program such as `git-reset`.
pub fn global_options(command: &Command, git: &GitCommand) -> Option<Options> {
    let count = command.args.len().checked_sub(git.args.len() + 1)?;
    Some(Options::parse(&command.args[..count], "C= c="))
}

/// Whether `cp`, `mv`, `install` or `rsync` keeps the files that are in its way.
pub fn spares_files(copy: &Command) -> bool {
    let options = Options::parse(&copy.args, "b|backup=? n|no-clobber i|interactive f|force e=");
    if copy.likely_name() == Some("rsync") {
        return options.has_any("b ignore-existing");
    }
    // The last of these holds, and a pipe can answer the question.
    let last = options.flags.iter().map(|flag| flag.name.as_str()).rfind(|name| matches!(*name, "n" | "i" | "f"));
    options.has("b") || last == Some("n") || (last == Some("i") && copy.stdin == Stdin::Inherited)
}

/// Whether a glob matches as it does for `grep`, `find`, `tar` and git, to which a leading dot is not special.
pub fn fits(glob: &str, name: &str) -> bool {
    if name.starts_with('.') {
        name_matches(&format!("/{glob}"), &format!("/{name}"))
    } else {
        name_matches(glob, name)
    }
}
