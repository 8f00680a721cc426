//! Guesses which files a command hook runs as code, without running it.
//!
//! `hookcell trust` shows these, and the approval pins them, so a change here changes the digests that users keep. A file
//! that is only named, such as a log or the `package.json` of `[ -f package.json ]`, is left out: it changes in ordinary work.

use std::collections::BTreeSet;
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use hookcell_shell::{Code, Command, Script, Word};

use super::scripts::{self, has_script_extension};
use crate::agents::hosting::PackageFormat;
use crate::model::CommandHandler;
use crate::os::{Places, files};

/// Variables whose value names code for a shell, an interpreter or the linker to load.
const LOADING_VARIABLES: [&str; 8] =
    ["BASH_ENV", "ENV", "LD_PRELOAD", "DYLD_INSERT_LIBRARIES", "NODE_OPTIONS", "PERL5OPT", "PYTHONSTARTUP", "RUBYOPT"];
/// Programs that read their own code from the file after one of [`CODE_FLAGS`].
const CODE_READERS: [&str; 9] = ["awk", "gawk", "mawk", "gmake", "make", "just", "jq", "sed", "yq"];
const CODE_FLAGS: [&str; 5] = ["-f", "--file", "--from-file", "--makefile", "--justfile"];
/// Programs that start the script that they are given, in some subcommand or other.
const RUNNERS: [&str; 12] =
    ["uv", "uvx", "npx", "bunx", "pnpx", "pnpm", "yarn", "tsx", "ts-node", "zx", "pipx", "pwsh"];
/// A script in a folder of one of these names is taken for a hook's code, and not for a project's source.
const CODE_FOLDERS: [&str; 3] = ["hooks", "scripts", "bin"];

/// Those that exist, and scripts that do not yet.
pub fn executed_files(handler: &CommandHandler, places: &Places) -> BTreeSet<PathBuf> {
    let script = scripts::parse(handler, places);
    let mut found = Found { places, files: BTreeSet::new() };
    for (name, value) in handler.env.iter().filter(|(name, _)| !names_a_plugins_folder(name)) {
        found.add_from_variable(name, value, &handler.line());
    }
    for command in &script.commands {
        found.add_from_command(command, &script);
    }
    // Code that cannot be seen may run any script that the line names.
    if !script.unknown.is_empty() {
        found.add_from_text(&handler.line(), looks_like_code);
    }
    let written: BTreeSet<PathBuf> =
        script.commands.iter().flat_map(|command| found.paths(command, command.written_paths())).collect();
    found.files.retain(|file| !written.contains(file));
    found.files.extend(scripts::started(&script, places));
    found.files
}

struct Found<'a> {
    places: &'a Places,
    files: BTreeSet<PathBuf>,
}

impl Found<'_> {
    fn paths<'w>(&self, command: &Command, words: impl IntoIterator<Item = &'w Word>) -> Vec<PathBuf> {
        words.into_iter().filter_map(|word| scripts::path_of(word, command, self.places)).collect()
    }

    fn add_from_command(&mut self, command: &Command, script: &Script) {
        for word in command.script().into_iter().chain([&command.program]) {
            // The path starts at something like `$(git rev-parse --show-toplevel)`.
            if scripts::path_of(word, command, self.places).is_none() {
                self.add_from_text(word.raw(), Path::is_file);
            }
        }
        for (name, value) in command.assignments.iter().filter_map(|word| word.text().split_once('=')) {
            self.add_from_variable(name, value, "");
        }
        match command.code() {
            Some(Code::Input | Code::Output(_)) => self.add_inputs(command, script),
            // A shell's inline code is among the script's commands already.
            Some(Code::Text(words)) if command.is_interpreter() => {
                words.iter().for_each(|word| self.add_from_text(word.text(), looks_like_code));
            }
            Some(Code::Text(words)) if words.iter().any(|word| word.literal().is_none()) => {
                self.add_inputs(command, script)
            }
            Some(Code::Text(_)) | None => {}
        }
        self.add_from_arguments(command);
    }

    /// For a command that runs what it is fed: `bash <a.sh`, `cat a | bash`, `eval "$(cat a)"`.
    fn add_inputs(&mut self, command: &Command, script: &Script) {
        let substituted = command.args.iter().flat_map(|word| &script.commands[word.commands()]);
        for feeder in script.sources(command).into_iter().chain(substituted).chain([command]) {
            let redirected = feeder.redirects.iter().map(|redirect| &redirect.target);
            let named = self.paths(feeder, feeder.args.iter().chain(redirected));
            self.files.extend(named.into_iter().filter(|path| path.is_file()));
        }
    }

    fn add_from_arguments(&mut self, command: &Command) {
        let reads_code = command.name().is_some_and(|name| CODE_READERS.contains(&name));
        // What comes before an interpreter's script is for the interpreter, as in `node --require ./a.js b.js`.
        let mut is_for_interpreter = command.is_interpreter() && command.script().is_some();
        let mut follows_code_flag = false;
        for word in &command.args {
            is_for_interpreter &= Some(word) != command.script();
            let text = word.text();
            let flag = text.split('=').next().unwrap_or(text);
            let is_code_flag = reads_code && is_code_flag(flag);
            if follows_code_flag || is_code_flag {
                self.add_from_text(text, Path::is_file);
            } else if is_built_and_run(text, command) {
                self.add_from_text(text, Path::is_file);
                self.files.extend(self.paths(command, [word]).into_iter().filter(|path| path.is_file()));
            } else if is_for_interpreter {
                self.add_from_text(text, looks_like_code);
            } else if !command.has_no_other_writes() {
                // This program may start what it is given, as `./run.sh hooks/check.py` does.
                for path in self.paths(command, [word]) {
                    if self.is_likely_started(&path, command) {
                        self.files.insert(path);
                    }
                }
            }
            follows_code_flag = is_code_flag && flag == text;
        }
    }

    /// Tells a hook's own code from the source that it checks, such as the `src/app.py` of `ruff check src/app.py`.
    fn is_likely_started(&self, path: &Path, command: &Command) -> bool {
        let folders = path.strip_prefix(&self.places.root).unwrap_or(path).parent().unwrap_or(Path::new(""));
        let mut names = folders.iter().filter_map(|name| name.to_str());
        let is_in_code_folder = names.any(|name| name.starts_with('.') || CODE_FOLDERS.contains(&name));
        let is_beside_script =
            self.paths(command, command.script()).iter().any(|script| script.parent() == path.parent());
        let is_runner = command.name().is_some_and(|name| RUNNERS.contains(&name));
        looks_like_code(path) && (is_program(path) || is_in_code_folder || is_beside_script || is_runner)
    }

    /// `line` may use the variable as the script to run.
    fn add_from_variable(&mut self, name: &str, value: &str, line: &str) {
        if LOADING_VARIABLES.contains(&name) {
            self.add_from_text(value, Path::is_file);
        } else if !line.contains(name) {
            // The hook's script may start it.
            self.add_from_text(value, is_program);
        }
    }

    /// Names also hide where no shell parser looks: in inline Python, or after a substitution.
    fn add_from_text(&mut self, text: &str, counts: impl Fn(&Path) -> bool) {
        let is_break = |c: char| c.is_whitespace() || "\"'`;|&<>(){}[]=,:".contains(c);
        for piece in text.split(is_break).filter(|piece| !piece.is_empty()) {
            let after_variable = piece.strip_prefix('$').and_then(|rest| rest.split_once('/')).map(|(_, rest)| rest);
            let in_project = after_variable.unwrap_or(piece.trim_start_matches('/'));
            let as_spelled = files::absolute(piece, &self.places.root, &self.places.home);
            for guess in [as_spelled, self.places.root.join(in_project)] {
                if guess.is_file() && counts(&guess) {
                    self.files.insert(guess.components().collect());
                }
            }
        }
    }
}

fn names_a_plugins_folder(variable: &str) -> bool {
    let plugins = &PackageFormat::get().hosting.plugins;
    plugins.root_variables.contains(&variable) || plugins.data_variables.contains(&variable)
}

/// `-f`, also at the end of a cluster such as jq's `-rf`.
fn is_code_flag(flag: &str) -> bool {
    CODE_FLAGS.contains(&flag) || (flag.starts_with('-') && !flag.starts_with("--") && flag.ends_with('f'))
}

/// Java and Go sources are far more often checked than run, so their extension alone says nothing.
fn is_built_and_run(argument: &str, command: &Command) -> bool {
    let has = |word: &str| command.args.iter().any(|given| given.text() == word);
    match command.name() {
        Some("java") => argument.contains(".jar") || (argument.ends_with(".java") && !has("-jar")),
        Some("go") => argument.ends_with(".go") && has("run"),
        _ => false,
    }
}

fn looks_like_code(path: &Path) -> bool {
    let is_archive = path.extension().is_some_and(|extension| extension == "jar" || extension == "pyz");
    ((is_archive || has_script_extension(&path.to_string_lossy())) && !path.is_dir()) || is_program(path)
}

/// Whether the file starts as a script or a native program does. On some disks every file is executable.
fn is_program(path: &Path) -> bool {
    let Ok((mut file, metadata)) = files::open_regular(path) else { return false };
    let mut start = [0; 2];
    let is_executable = metadata.mode() & 0o100 != 0;
    file.read_exact(&mut start).is_ok() && (start == *b"#!" || (is_executable && start == *b"\x7fE"))
}
