//! Control flow: which state reaches each command through lists, pipes, branches and loops.

use super::expand::Mode;
use super::{Assigned, Context, State, Walker};
use crate::limits::ITEM_COST;
use crate::syntax::tree::{self, Chain, Join, Kind, List, Node, Pipeline};
use crate::{Command, Stdin, Word, programs};

/// How often a loop is followed to find what it changes, before everything is forgotten instead.
const MAX_LOOP_ROUNDS: usize = 3;

/// Whether its status is that of its first command.
fn is_simple(pipeline: &Pipeline<'_>) -> bool {
    !pipeline.negated && matches!(pipeline.stages.as_slice(), [Node { kind: Kind::Simple { .. }, .. }])
}

impl Walker<'_> {
    pub(super) fn list(&mut self, list: &List<'_>, context: &Context) {
        for chain in list {
            if chain.background {
                self.isolated(|walker| walker.chain(chain, context));
            } else {
                self.chain(chain, context);
            }
        }
    }

    fn chain(&mut self, chain: &Chain<'_>, context: &Context) {
        let start = self.state.directory.clone();
        let first = self.script.commands.len();
        self.tested(!chain.rest.is_empty(), |walker| walker.pipeline(&chain.first, context));
        let Some(&(mut previous, _)) = chain.rest.first() else {
            return;
        };
        // The commands from here on have all succeeded if the next `&&` is taken.
        let mut succeeded_from = if is_simple(&chain.first) { first } else { self.script.commands.len() };
        // Every state from which the rest of the chain may have been skipped.
        let mut skipped = self.state.clone();
        for (at, (join, pipeline)) in chain.rest.iter().enumerate() {
            if *join != previous {
                self.state.clone_from(&skipped);
            }
            previous = *join;
            if *join == Join::And && self.state.has_failed {
                continue;
            }
            let is_certain = *join == Join::Or && skipped.has_failed;
            if *join == Join::Or && !is_certain {
                self.state.doubt_directory(&start);
            }
            let first = self.script.commands.len();
            self.tested(at + 1 < chain.rest.len(), |walker| walker.pipeline(pipeline, context));
            if *join == Join::And {
                self.require(succeeded_from, first);
            }
            if *join == Join::Or || !is_simple(pipeline) {
                succeeded_from = self.script.commands.len();
            }
            self.budget.spend(skipped.len() * 8);
            if is_certain {
                skipped.clone_from(&self.state);
            } else {
                skipped.merge(&self.state);
                // Whatever skipped the pipeline had failed too.
                skipped.has_failed |= *join == Join::And && self.state.has_failed;
            }
        }
        self.state = skipped;
    }

    /// Notes that the commands from `end` on run only if those from `start` to `end` have succeeded.
    fn require(&mut self, start: usize, end: usize) {
        let required = u32::try_from(start).ok().zip(u32::try_from(end).ok()).unwrap_or_default();
        for command in self.script.commands.iter_mut().skip(end) {
            let (known_start, known_end) = command.surroundings.required;
            if known_start == known_end {
                command.surroundings.required = required;
            }
        }
    }

    fn pipeline(&mut self, pipeline: &Pipeline<'_>, context: &Context) {
        let start = self.state.directory.clone();
        self.state.has_failed = false;
        self.tested(pipeline.negated, |walker| match pipeline.stages.as_slice() {
            [node] => walker.node(node, context),
            stages => walker.pipe(stages, context),
        });
        if pipeline.negated {
            self.state.has_failed = false;
            self.state.doubt_directory(&start);
        }
    }

    fn pipe(&mut self, stages: &[Node<'_>], context: &Context) {
        let mut context = self.share(context);
        let mut last = self.state.clone();
        for stage in stages {
            let first = self.script.commands.len();
            last = self.isolated(|walker| walker.node(stage, &context));
            context.stdin = Stdin::Pipe(first..self.script.commands.len());
            let simple = self.script.commands.get(first).filter(|command| {
                matches!(stage.kind, Kind::Simple { .. }) && !self.functions.contains(command.program.text())
            });
            context.input = simple.and_then(programs::output);
            self.budget.spend(context.input.as_ref().map_or(0, |input| input.text().len()));
        }
        // Zsh runs the last stage in the shell itself, and so does bash with `lastpipe`.
        self.merge(&last);
    }

    fn node(&mut self, node: &Node<'_>, context: &Context) {
        if !self.budget.spend(ITEM_COST) || (self.state.exited && self.follows_failures()) {
            return;
        }
        if let Kind::Simple { words, assignments } = &node.kind {
            let (assignments, words) = words.split_at_checked(*assignments).unwrap_or_default();
            return self.simple(assignments, words, &node.redirects, context);
        }
        let mut context = self.redirected(&node.redirects, context);
        context.input = None;
        let first = self.script.commands.len();
        self.nested(|walker| walker.compound(&node.kind, &context));
        self.state.has_failed &= matches!(node.kind, Kind::Group(_) | Kind::Test(_));
        if !node.redirects.is_empty() && self.script.commands.len() == first {
            // `[[ a ]] > file` still writes the file.
            self.run(Command::new(Word::new("")), None, &context);
        }
    }

    fn compound(&mut self, kind: &Kind<'_>, context: &Context) {
        match kind {
            Kind::Simple { .. } => {}
            Kind::Subshell(body) => _ = self.isolated(|walker| walker.list(body, context)),
            Kind::Group(body) => self.list(body, context),
            Kind::If(branches, otherwise) => self.conditional(branches, otherwise, context),
            Kind::While(condition, body) => self.repeat(|walker| {
                let start = walker.state.directory.clone();
                walker.tested(true, |walker| walker.list(condition, context));
                walker.state.doubt_directory(&start);
                walker.jump();
                walker.list(body, context);
            }),
            Kind::For { variable, words, body } => {
                for word in words {
                    for value in self.expand(word, Mode::Fields, context) {
                        if let Some(name) = variable {
                            self.note_assignment(name, Assigned::Value(value));
                        }
                    }
                }
                self.repeat(|walker| {
                    if let Some(name) = variable {
                        walker.forget(name);
                    } else {
                        // The header runs again after each round.
                        words.iter().for_each(|word| walker.arithmetic(word.raw));
                    }
                    walker.list(body, context);
                });
            }
            Kind::Case(subject, arms) => self.case(subject, arms, context),
            Kind::Function(name, body) => {
                self.functions.insert(name.replace("\\\n", ""));
                self.deferred(context, |walker, context| walker.node(body, context));
            }
            Kind::Coprocess(name, body) => {
                self.deferred(context, |walker, context| walker.node(body, context));
                if let Some(name) = name {
                    self.forget(name);
                    self.forget(&format!("{name}_PID"));
                }
            }
            Kind::Test(words) => self.test(words, context),
        }
    }

    fn conditional(&mut self, branches: &[(List<'_>, List<'_>)], otherwise: &List<'_>, context: &Context) {
        let mut ends = Vec::new();
        for (condition, body) in branches {
            let start = self.state.directory.clone();
            self.tested(true, |walker| walker.list(condition, context));
            if !self.state.has_failed {
                ends.push(self.isolated(|walker| walker.list(body, context)));
            }
            self.state.doubt_directory(&start);
        }
        self.list(otherwise, context);
        ends.iter().for_each(|end| self.merge(end));
    }

    fn case(&mut self, subject: &tree::Word<'_>, arms: &[(Vec<tree::Word<'_>>, List<'_>)], context: &Context) {
        self.expand(subject, Mode::Single, context);
        for (patterns, body) in arms {
            // An arm may fall through, so the next one starts from either state.
            let end = self.isolated(|walker| {
                for pattern in patterns {
                    walker.expand(pattern, Mode::Single, context);
                }
                walker.list(body, context);
            });
            self.merge(&end);
        }
    }

    fn test(&mut self, words: &[tree::Word<'_>], context: &Context) {
        let is_numeric = words.iter().any(|word| ["-eq", "-ne", "-lt", "-le", "-gt", "-ge", "-v"].contains(&word.raw));
        let mut operands = Vec::new();
        for word in words {
            for value in self.expand(word, Mode::Single, context) {
                if is_numeric {
                    self.check_subscript(&value, None);
                    self.arithmetic(value.text());
                }
                operands.push(value);
            }
        }
        self.test_folder(&operands);
    }

    /// Notes that the current state may be the one with which a loop ends or starts again.
    pub(super) fn jump(&mut self) {
        self.budget.spend(self.state.len() * 8);
        if let Some(jumps) = &mut self.jumps {
            jumps.merge(&self.state);
        }
    }

    /// Follows a loop from a state that holds in every round. A pass that changes the state
    /// started from too much knowledge, so its findings are dropped and it is made again.
    fn repeat(&mut self, body: impl Fn(&mut Self)) {
        let (commands, unknown) = (self.script.commands.len(), self.script.unknown.len());
        let assignments = self.assignments.len();
        let room = self.budget.room.get();
        let exited = std::mem::take(&mut self.state.exited);
        let outer = self.jumps.take();
        for round in 1.. {
            let (start, functions) = (self.state.clone(), self.functions.len());
            self.jumps = Some(start.clone());
            body(self);
            self.jump();
            self.state = self.jumps.take().unwrap_or_default();
            if (self.state == start && self.functions.len() == functions)
                || round > MAX_LOOP_ROUNDS
                || self.budget.is_spent()
            {
                break;
            }
            if round == MAX_LOOP_ROUNDS {
                self.state = State::default();
            }
            self.script.commands.truncate(commands);
            self.script.unknown.truncate(unknown);
            self.assignments.truncate(assignments);
            self.budget.room.set(room);
        }
        for command in self.script.commands.iter_mut().skip(commands) {
            command.surroundings.is_in_loop = true;
        }
        // `break 2` leaves the outer loop from here.
        self.jumps = outer;
        self.jump();
        self.state.exited = exited;
    }
}
