//! Turns rable's tree of an outline into ours. Any shape that is not expected gives `None`.

use rable::{ListItem, ListOperator, NodeKind};

use super::outline::{Outline, Piece};
use super::tree::{Chain, Join, Kind, List, Node, Pipeline, Redirect, Target, Word};
use super::{is_assignment, name_length};
use crate::RedirectKind;

impl<'a> Outline<'a> {
    pub(super) fn into_list(self) -> Option<List<'a>> {
        self.parse(Self::list)
    }

    pub(super) fn into_compound(self) -> Option<Kind<'a>> {
        self.parse(|outline, nodes| {
            let [node] = nodes.try_into().ok()?;
            Some(outline.node(node)?.kind)
        })
    }

    /// Flattens without recursion, since rable nests one level for each operator.
    fn list(&mut self, nodes: Vec<rable::Node>) -> Option<List<'a>> {
        let mut stack: Vec<_> = nodes.into_iter().rev().map(|command| ListItem { command, operator: None }).collect();
        let (mut list, mut join) = (List::new(), None);
        while let Some(ListItem { command, operator }) = stack.pop() {
            if let NodeKind::List { mut items } = command.kind {
                let last = items.last_mut()?;
                last.operator = last.operator.or(operator);
                stack.extend(items.into_iter().rev());
                continue;
            }
            let pipeline = self.pipeline(command)?;
            match join.take() {
                Some(join) => list.last_mut()?.rest.push((join, pipeline)),
                None => list.push(Chain { first: pipeline, rest: Vec::new(), background: false }),
            }
            match operator {
                Some(ListOperator::And) => join = Some(Join::And),
                Some(ListOperator::Or) => join = Some(Join::Or),
                Some(ListOperator::Background) => list.last_mut()?.background = true,
                Some(ListOperator::Semi) | None => {}
            }
        }
        Some(list)
    }

    fn body(&mut self, node: rable::Node) -> Option<List<'a>> {
        self.list(vec![node])
    }

    fn pipeline(&mut self, node: rable::Node) -> Option<Pipeline<'a>> {
        let (negated, node) = match node.kind {
            NodeKind::Negation { pipeline } => (true, *pipeline),
            _ => (false, node),
        };
        let stages = match node.kind {
            NodeKind::Pipeline { commands, .. } => commands,
            _ => vec![node],
        };
        Some(Pipeline { negated, stages: stages.into_iter().map(|stage| self.node(stage)).collect::<Option<_>>()? })
    }

    fn node(&mut self, node: rable::Node) -> Option<Node<'a>> {
        let (kind, redirects) = match node.kind {
            NodeKind::Command { words, redirects, .. } => {
                let words = self.words(&words)?;
                let assignments = words.iter().take_while(|word| is_assignment(word)).count();
                if words.iter().take(assignments).any(Word::has_unread_subscript) {
                    return None;
                }
                (Kind::Simple { words, assignments }, redirects)
            }
            NodeKind::ConditionalExpr { body, redirects } => {
                let NodeKind::UnaryTest { operand, .. } = body.kind else { return None };
                let Piece::Compound(kind) = self.take(text(&operand)?)? else { return None };
                (kind, redirects)
            }
            NodeKind::While { condition, body, redirects } | NodeKind::Until { condition, body, redirects } => {
                (Kind::While(self.body(*condition)?, self.body(*body)?), redirects)
            }
            NodeKind::For { var, words, body, redirects } | NodeKind::Select { var, words, body, redirects } => {
                (self.for_loop(&var, words?, *body)?, redirects)
            }
            // Rable makes an arm without a pattern out of stray parentheses.
            NodeKind::Case { word, patterns, redirects } if patterns.iter().all(|arm| !arm.patterns.is_empty()) => {
                let subject = self.word(text(&word)?)?;
                let arms = patterns
                    .into_iter()
                    .map(|arm| Some((self.words(&arm.patterns)?, self.list(Vec::from_iter(arm.body))?)));
                (Kind::Case(subject, arms.collect::<Option<_>>()?), redirects)
            }
            NodeKind::If { .. } => (self.conditional(node)?, Vec::new()),
            NodeKind::Function { name, body } => {
                (Kind::Function(self.word(&name)?.raw, Box::new(self.node(*body)?)), Vec::new())
            }
            NodeKind::Coproc { name: None, command } => (Kind::Coprocess(Box::new(self.node(*command)?)), Vec::new()),
            _ => return None,
        };
        Some(Node { kind, redirects: redirects.into_iter().map(|node| self.redirect(node)).collect::<Option<_>>()? })
    }

    fn conditional(&mut self, node: rable::Node) -> Option<Kind<'a>> {
        let (mut branches, mut rest) = (Vec::new(), Some(node));
        while let Some(rable::Node { kind: NodeKind::If { condition, then_body, else_body, .. }, .. }) = rest {
            branches.push((self.body(*condition)?, self.body(*then_body)?));
            rest = else_body.map(|node| *node);
        }
        Some(Kind::If(branches, self.list(Vec::from_iter(rest))?))
    }

    fn for_loop(&mut self, header: &str, mut words: Vec<rable::Node>, body: rable::Node) -> Option<Kind<'a>> {
        // Rable fills this in when there is no `in`.
        words.retain(|word| text(word) != Some("\"$@\""));
        let (header, words, body) = (self.word(header)?, self.words(&words)?, self.body(body)?);
        if header.raw.starts_with('(') && words.is_empty() {
            return Some(Kind::For { variable: None, words: vec![header], body });
        }
        (name_length(header.raw) == header.raw.len()).then_some(Kind::For { variable: Some(header.raw), words, body })
    }

    fn redirect(&mut self, node: rable::Node) -> Option<Redirect<'a>> {
        let NodeKind::Redirect { op, target, fd, varfd: variable } = node.kind else { return None };
        let (kind, target) = match (op.as_str(), self.take(text(&target)?)?) {
            (_, Piece::Heredoc(target)) => (RedirectKind::Heredoc, target),
            ("<<<", Piece::Word(word)) => (RedirectKind::HereString, Target::Word(word)),
            ("<", Piece::Word(word)) => (RedirectKind::Read, Target::Word(word)),
            ("<>", Piece::Word(word)) => (RedirectKind::ReadWrite, Target::Word(word)),
            ("<&" | ">&", Piece::Word(word)) => (RedirectKind::Duplicate, Target::Word(word)),
            (">>" | "&>>", Piece::Word(word)) => (RedirectKind::Append, Target::Word(word)),
            (">" | ">|" | "&>", Piece::Word(word)) => (RedirectKind::Write, Target::Word(word)),
            _ => return None,
        };
        let descriptor = variable.is_none().then(|| u32::try_from(fd).unwrap_or(u32::from(!op.starts_with('<'))));
        Some(Redirect { kind, descriptor, variable, target })
    }

    fn words(&mut self, nodes: &[rable::Node]) -> Option<Vec<Word<'a>>> {
        nodes.iter().map(|node| self.word(text(node)?)).collect()
    }

    fn word(&mut self, placeholder: &str) -> Option<Word<'a>> {
        if let Piece::Word(word) = self.take(placeholder)? { Some(word) } else { None }
    }
}

fn text(node: &rable::Node) -> Option<&str> {
    if let NodeKind::Word { value, .. } | NodeKind::CondTerm { value, .. } = &node.kind { Some(value) } else { None }
}
