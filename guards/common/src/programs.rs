//! What the guards read alike in the arguments of common programs.

use hookcell_sdk::shell::{Command, Options, Stdin, name_matches};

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
