//! Simple commands: lists each one, then whatever it runs in turn.

use super::expand::Mode;
use super::{Context, Walker};
use crate::limits::{ITEM_COST, size};
use crate::programs::{self, Action, Launch, Place, Process};
use crate::syntax::tree::{self, Target};
use crate::syntax::{DECLARATIONS, assigned_name};
use crate::{Command, Redirect, RedirectKind, Stdin, UnknownKind, Word};

impl Walker<'_> {
    pub(super) fn simple(
        &mut self,
        assignments: &[tree::Word<'_>],
        words: &[tree::Word<'_>],
        redirects: &[tree::Redirect<'_>],
        context: &Context,
    ) {
        // The command takes its place in the list before those in its substitutions do.
        let index = self.script.commands.len();
        let mut command = Box::new(Command::new(Word::new("")));
        let is_listed = !words.is_empty() || !redirects.is_empty();
        if is_listed {
            self.script.commands.push(Command::clone(&command));
        }
        let declares = words.first().is_some_and(|word| DECLARATIONS.contains(&word.raw));
        command.args.reserve_exact(words.len());
        for word in words {
            if declares && assigned_name(word.raw).is_some() {
                command.args.append(&mut self.expand_declared(word, context));
            } else {
                command.args.append(&mut self.expand(word, Mode::Fields, context));
            }
        }
        let redirected = self.redirected(redirects, context);
        let has_program = !command.args.is_empty();
        for assignment in assignments {
            for word in self.expand(assignment, Mode::Single, context) {
                // Before a program it lasts for that command only, or for good in a POSIX shell.
                if has_program {
                    self.forget(assigned_name(word.text()).unwrap_or_default());
                } else {
                    self.assign(&word, false);
                }
                command.assignments.push(word);
            }
        }
        if has_program {
            command.program = command.args.remove(0);
        }
        if is_listed {
            self.run(*command, Some(index), &redirected);
        }
    }

    /// The context of a command that has these redirections.
    pub(super) fn redirected(&mut self, redirects: &[tree::Redirect<'_>], outer: &Context) -> Context {
        let mut context = Context { input: outer.input.clone(), ..self.share(outer) };
        for redirect in redirects {
            let targets = match &redirect.target {
                Target::Word(word) if redirect.kind == RedirectKind::HereString => {
                    self.expand(word, Mode::Single, outer)
                }
                Target::Word(word) => self.expand(word, Mode::Fields, outer),
                Target::Heredoc { body, expands: true } => {
                    self.expand_text(body.get().map_or("", String::as_str), outer)
                }
                Target::Heredoc { body, expands: false } => {
                    let body = body.get().map_or("", String::as_str);
                    self.budget.spend(body.len());
                    self.budget.keep(size::WORD + body.len());
                    vec![Word::new(body)]
                }
            };
            if let Some(name) = &redirect.variable {
                self.forget(name);
            }
            // Bash refuses several targets, but zsh opens them all.
            for target in targets {
                if is_expanded_twice(redirect, &target) {
                    self.report(UnknownKind::Deferred, target.text(), outer.parent);
                }
                let directory = self.state.directory.as_deref();
                if self.budget.spend(directory.map_or(0, str::len)) {
                    context.redirect(redirect, target, directory);
                }
            }
        }
        context
    }

    /// Lists `command`, in its `slot` if it has one, and follows what it does.
    pub(super) fn run(&mut self, mut command: Command, slot: Option<usize>, context: &Context) {
        let index = slot.unwrap_or(self.script.commands.len());
        self.describe(&mut command, context);
        let launch = self.launch(&command, index);
        if command.code.is_none() {
            command.code = launch.as_ref().and_then(Launch::code);
        }
        self.affect_shell(&command, index);
        let (assignments, hidden_args) = (command.assignments.clone(), command.hidden_args);
        match self.script.commands.get_mut(index) {
            Some(slot) => *slot = command,
            None => self.script.commands.push(command),
        }
        let Some(launch) = launch.filter(|_| !self.budget.is_spent()) else {
            return assignments.iter().for_each(|word| self.check_assignment(word));
        };
        let mut context = Context { input: context.input.clone(), parent: Some(index), ..self.share(context) };
        context.enter(&launch);
        let in_place = launch.process == Process::Same;
        let end = self.isolated(|walker| {
            walker.prepare(&launch, &assignments);
            for action in launch.actions.iter().take_while(|_| !walker.budget.is_spent()) {
                walker.nested(|walker| walker.act(action, &launch, hidden_args, &context));
            }
        });
        if in_place {
            self.state = end;
            for word in assignments.iter().chain(&launch.assignments) {
                self.forget(assigned_name(word.text()).unwrap_or_default());
            }
        }
    }

    fn describe(&mut self, command: &mut Command, context: &Context) {
        let Context { redirects, stdin, parent, surroundings, .. } = self.share(context);
        command.redirects = redirects;
        command.stdin = stdin;
        command.parent = parent;
        command.surroundings = surroundings;
        command.input.clone_from(&context.input);
        command.directory = self.state.directory.as_deref().map(str::to_owned);
        let directory_length = command.directory.as_ref().map_or(0, String::len);
        let work: usize = command.args.iter().map(|arg| ITEM_COST / 4 + arg.text().len()).sum();
        self.budget.spend(work + directory_length);
        let redirects_size = command.redirects.len() * (size::WORD + directory_length);
        self.budget.keep(size::COMMAND + directory_length + redirects_size + command.args.len() * size::ARGUMENT);
        command.script = programs::script(command);
        command.written = programs::written(command);
        command.code = programs::interpreted_code(command);
    }

    /// Sets up the surroundings in which a launch's actions run.
    fn prepare(&mut self, launch: &Launch, assignments: &[Word]) {
        assignments.iter().for_each(|word| self.assign(word, true));
        if launch.process == Process::NewEnvironment {
            self.state.forget_variables();
        }
        launch.assignments.iter().for_each(|word| self.assign(word, true));
        match &launch.place {
            Place::Same => {}
            Place::At(path) => self.state.change_directory(path.literal()),
            Place::Unknown => self.state.change_directory(None),
        }
    }

    fn act(&mut self, action: &Action, launch: &Launch, hidden_args: bool, context: &Context) {
        match action {
            Action::Run { words, adds_args, elsewhere } => {
                let Some((program, args)) = words.split_first() else {
                    return;
                };
                let mut command = Command::new(program.clone());
                command.args = args.to_vec();
                command.assignments.clone_from(&launch.assignments);
                command.hidden_args = hidden_args || *adds_args;
                if *adds_args {
                    let context = self.share(context);
                    self.isolated(|walker| {
                        // With a site, what `-execdir` is given is spelled as `-exec` would get it.
                        if *elsewhere && walker.site.is_none() {
                            walker.state.change_directory(None);
                        }
                        walker.run(command, None, &context);
                    });
                } else {
                    self.run(command, None, context);
                }
            }
            Action::Code(code) => self.run_code(code, launch, &self.share(context)),
            Action::Later(code) => self.deferred(context, |walker, context| walker.run_code(code, launch, context)),
            Action::Stdin => match context.input.as_ref().filter(|input| input.literal().is_some()) {
                Some(code) => self.run_code(code, launch, &Context { stdin: Stdin::Unknown, ..self.share(context) }),
                None => {
                    self.follow_partly_known_input(context);
                    self.give_up(UnknownKind::Stdin, context);
                }
            },
            Action::Unread(_) => self.give_up(UnknownKind::Code, context),
            Action::Likely { code, keeps_input: true } => self.follow_likely(code, context),
            Action::Likely { code, keeps_input: false } => {
                self.follow_likely(code, &Context { stdin: Stdin::Inherited, ..self.share(context) })
            }
            Action::Unknown(kind) => self.give_up(*kind, context),
        }
    }

    fn run_code(&mut self, code: &Word, launch: &Launch, context: &Context) {
        let Some(source) = code.literal() else {
            self.report(UnknownKind::Code, code.text(), context.parent);
            self.follow_partly_known(code, context);
            return self.state.forget_all();
        };
        if launch.process != Process::Same {
            self.budget.spend(self.state.len() * 8);
            self.state.enter_child_shell();
        }
        self.code(source, context);
    }

    fn give_up(&mut self, kind: UnknownKind, context: &Context) {
        let text = context.parent.and_then(|index| self.script.commands.get(index)).map(Command::text);
        self.report(kind, &text.unwrap_or_default(), context.parent);
        self.state.forget_all();
    }
}

/// Bash expands the file of `>&file` a second time, so that `>&'$(a)'` runs `a`.
fn is_expanded_twice(redirect: &tree::Redirect<'_>, target: &Word) -> bool {
    if redirect.kind != RedirectKind::Duplicate || redirect.descriptor != Some(1) {
        return false;
    }
    match target.pattern() {
        Some(text) => text.contains(['$', '`', '\'', '"', '\\', '~', '*', '?', '[', '{', '(']),
        None => target.text().contains(['`', '(']),
    }
}

impl Context {
    /// Makes it the context of what `launch` runs.
    fn enter(&mut self, launch: &Launch) {
        let surroundings = &mut self.surroundings;
        surroundings.machine = surroundings.machine.max(launch.machine);
        surroundings.is_guess |= launch.is_guess;
        surroundings.starts_in_unknown_folder |= launch.starts_in_unknown_folder();
    }

    fn redirect(&mut self, redirect: &tree::Redirect<'_>, target: Word, directory: Option<&str>) {
        let descriptor = redirect.descriptor;
        let is_descriptor = target
            .literal()
            .is_some_and(|text| text.strip_suffix('-').unwrap_or(text).bytes().all(|byte| byte.is_ascii_digit()));
        let kind = match redirect.kind {
            RedirectKind::Duplicate if descriptor == Some(1) && !is_descriptor => RedirectKind::Write,
            kind => kind,
        };
        if descriptor == Some(0) {
            (self.stdin, self.input) = match kind {
                RedirectKind::Heredoc | RedirectKind::HereString => (Stdin::Text(target.clone()), Some(target.clone())),
                RedirectKind::Read | RedirectKind::ReadWrite => (Stdin::File(target.clone()), None),
                _ => (Stdin::Unknown, None),
            };
        }
        self.redirects.push(Redirect { kind, target, descriptor, directory: directory.map(str::to_owned) });
    }
}
