//! What assignments and builtins do to the shell's variables and directory.

use std::rc::Rc;

use super::{Assigned, Walker};
use crate::limits::size;
use crate::syntax::{DECLARATIONS, assigned_name, name_length};
use crate::{Command, Options, UnknownKind, Word};

/// Variables whose values a shell runs, or through which it finds other code to run.
const CODE_VARIABLES: [&str; 5] = ["BASH_ALIASES", "BASH_CMDS", "BASH_ENV", "PROMPT_COMMAND", "ZDOTDIR"];

const READ: &str = "a= d= i= n= N= p= t= u=";

impl Walker<'_> {
    pub(super) fn affect_shell(&mut self, command: &Command, index: usize) {
        let Some(name) = command.program.literal() else {
            self.report(UnknownKind::Program, command.program.text(), Some(index));
            return self.state.forget_all();
        };
        if self.functions.contains(name) {
            self.state.forget_all();
            return self.jump();
        }
        let args = command.args.as_slice();
        let has = |option: &str| args.iter().any(|arg| arg.literal() == Some(option));
        match name {
            "cd" | "chdir" | "pushd" => self.change_directory(name, args),
            "popd" => self.state.change_directory(None),
            "source" | "." => self.state.forget_all(),
            "break" | "continue" => {
                self.jump();
                self.state.exited |= self.follows_failures() && self.jumps.is_some();
            }
            "set" => self.set_options(args),
            // With more arguments, or a redirection that fails, the shell carries on.
            "exit" => self.state.exited |= args.len() <= 1 && command.redirects.is_empty(),
            "unset" | "getopts" => self.forget_named(args, index),
            "read" => {
                self.note_read(args, index);
                self.forget_filled(args, READ, "a", index);
            }
            "mapfile" | "readarray" => {
                if Options::parse_leading(args, "C= c= d= n= O= s= u=").has("C") {
                    self.report(UnknownKind::Deferred, &command.text(), Some(index));
                }
                self.forget_filled(args, "C= c= d= n= O= s= u=", "", index);
            }
            "printf" | "wait" => {
                let options = Options::parse_leading(args, "v|p=");
                self.forget_named(&Vec::from_iter(options.values("v").cloned()), index);
            }
            "let" => {
                for arg in args {
                    self.check_subscript(arg, Some(index));
                    self.arithmetic(arg.text());
                }
            }
            "test" | "[" if has("-v") => args.iter().for_each(|arg| self.check_subscript(arg, Some(index))),
            "test" => self.test_folder(args),
            "[" => self.test_folder(args.split_last().map_or(args, |(_, operands)| operands)),
            "trap" if has("DEBUG") || has("ERR") || has("RETURN") => {
                // The handler runs between any two commands.
                self.state.stop_tracking();
                self.state.directory = None;
            }
            "alias" if args.iter().any(|arg| arg.literal().is_none_or(|text| text.contains('='))) => {
                self.report(UnknownKind::Deferred, &command.text(), Some(index))
            }
            "hash" | "enable" if Options::parse(args, "p|f=").has("p") => {
                self.report(UnknownKind::Deferred, &command.text(), Some(index))
            }
            _ if DECLARATIONS.contains(&name) => self.declare(name, args, index),
            _ => {}
        }
    }

    fn note_read(&mut self, args: &[Word], index: usize) {
        let options = Options::parse_leading(args, READ);
        let value = if options.has("u") { Assigned::Unknown } else { Assigned::InputOf(index) };
        for name in &options.operands {
            self.note_assignment(name.text(), value.clone());
        }
    }

    fn change_directory(&mut self, name: &str, args: &[Word]) {
        self.has_changed_directory = true;
        let options = Options::parse_leading(args, "L P e");
        let path = match options.operands.as_slice() {
            [] if name != "pushd" => self.value("HOME"),
            [path] => path.literal().map(Rc::from),
            _ => None,
        };
        let searches = self.state.is_assigned("CDPATH") || self.value("CDPATH").is_some_and(|value| !value.is_empty());
        let path = path.filter(|path| {
            let is_anchored = matches!(path.split('/').next(), Some("" | "." | ".."));
            let follows_links = options.has("P") && path.contains("..");
            !options.unsure && !follows_links && !path.starts_with(['-', '+']) && (is_anchored || !searches)
        });
        self.budget.spend(self.state.len() * 8);
        let folder = path.as_deref().and_then(|path| self.locate(path));
        if folder.is_some_and(|folder| !self.assume(folder)) {
            return self.fail();
        }
        self.state.change_directory(path.as_deref());
    }

    fn declare(&mut self, builtin: &str, args: &[Word], index: usize) {
        let options = Options::parse_leading(args, "a A f F g p r x");
        if options.unsure {
            // References, and attributes like `-i` and `-u`, change what later assignments mean.
            self.state.stop_tracking();
        }
        // Outside a function `local` fails, and the other options assign no plain value.
        let is_plain = builtin != "local"
            && !options.has_any("a A f F p")
            && !args.iter().any(|arg| arg.prefix().starts_with('+'));
        let exported = builtin == "export" || options.has("x");
        let readonly = builtin == "readonly" || options.has("r");
        for arg in &options.operands {
            let Some(name) = assigned_name(arg.prefix()) else {
                match arg.literal() {
                    Some(name) if is_plain && exported && !readonly && self.state.is_assigned(name) => {
                        self.state.set(name, self.value(name), true)
                    }
                    Some(_) if is_plain && exported && !readonly => {}
                    _ => self.forget_named(std::slice::from_ref(arg), index),
                }
                self.readonly.extend(readonly.then(|| arg.text().to_owned()));
                continue;
            };
            if arg.pattern().is_some_and(|text| text.contains("=(") && (text.contains("$(") || text.contains('`'))) {
                // A quoted array is parsed again.
                self.report(UnknownKind::Deferred, arg.text(), Some(index));
            }
            self.assign(arg, exported);
            if !is_plain {
                self.forget(name);
            }
            self.readonly.extend(readonly.then(|| name.to_owned()));
        }
    }

    /// Applies a word of the form `name=value`, `name+=value` or `name[index]=value`.
    pub(super) fn assign(&mut self, word: &Word, exported: bool) {
        self.check_assignment(word);
        let Some(name) = assigned_name(word.text()) else {
            return;
        };
        // The value is kept as a word and as text.
        self.budget.keep(3 * size::WORD + 2 * word.text().len());
        self.note_assignment(name, word.strip_prefix(&format!("{name}=")).map_or(Assigned::Unknown, Assigned::Value));
        if word.pattern().is_none() && !word.commands().is_empty() {
            self.note_assignment(name, Assigned::Empty);
        }
        let rest = word.literal().and_then(|text| text.strip_prefix(name)).unwrap_or_default();
        let value = match rest.strip_prefix("+=") {
            Some(suffix) => self.value(name).map(|value| Rc::from(format!("{value}{suffix}"))),
            None => rest.strip_prefix('=').map(Rc::from),
        };
        self.forget(name);
        if !self.readonly.contains(name) {
            self.state.set(name, value, exported);
        }
    }

    pub(super) fn check_assignment(&mut self, word: &Word) {
        let name = assigned_name(word.text()).unwrap_or_default();
        let is_prompt =
            name == "PS4" && word.literal().is_none_or(|text| text.contains("$(") || text.contains(['`', '\\']));
        if is_prompt || CODE_VARIABLES.contains(&name) || word.prefix().starts_with("BASH_FUNC_") {
            self.report(UnknownKind::Deferred, word.text(), None);
        } else {
            self.check_subscript(word, None);
        }
    }

    /// Notes that the script gives `name` a value that is not known.
    pub(super) fn forget(&mut self, name: &str) {
        self.budget.spend(name.len() + self.state.len() * 8);
        if self.assigned.insert(name.to_owned()) {
            self.budget.keep(size::WORD);
        }
        self.state.set(name, None, false);
    }

    fn forget_filled(&mut self, args: &[Word], grammar: &str, naming_options: &str, index: usize) {
        let options = Options::parse_leading(args, grammar);
        let names: Vec<_> = options.values(naming_options).chain(&options.operands).cloned().collect();
        self.forget_named(&names, index);
    }

    fn forget_named(&mut self, names: &[Word], index: usize) {
        for word in names {
            self.check_subscript(word, Some(index));
            match word.literal() {
                Some(text) => self.forget(text.split_at(name_length(text)).0),
                None => self.state.forget_variables(),
            }
        }
    }
}
