//! A tool call's command line, parsed once. Each site that it is judged at only walks the tree.

use std::fmt;
use std::sync::{Arc, OnceLock};

use crate::limits::{ROOM, TREE_ROOM};
use crate::syntax::Parsed;
use crate::{Effects, Links, Site, UnknownKind, powershell_as_bash};

/// Whatever holds the text of a line.
type Source = Arc<dyn AsRef<str> + Send + Sync>;

self_cell::self_cell!(
    struct Tree {
        owner: Source,
        #[not_covariant]
        dependent: Parsed,
    }
);

impl Tree {
    fn of(bash: Source) -> Self {
        Self::new(bash, |bash| {
            let text = (**bash).as_ref();
            Parsed::of(text, TREE_ROOM + text.len())
        })
    }

    fn text(&self) -> &str {
        (**self.borrow_owner()).as_ref()
    }

    /// The memory that it leaves for effects.
    fn room_left(&self) -> usize {
        self.with_dependent(|_, parsed| ROOM + 2 * self.text().len() - parsed.size)
    }

    fn effects(&self, site: &Site, links: &dyn Links, room: usize) -> Effects {
        self.with_dependent(|_, parsed| Effects::of(self.text(), parsed, site, links, room))
    }
}

/// A command line as its author meant it: PowerShell is translated, keys are pressed, and a path such as
/// `app/(public)` is quoted.
#[derive(Clone)]
pub struct Line(Arc<Trees>);

struct Trees {
    tree: Tree,
    may_need_repair: bool,
    repaired: OnceLock<Tree>,
}

impl Line {
    /// Parses the `command` of a call of the tool `tool_name`.
    pub fn of_tool(tool_name: &str, command: &str) -> Self {
        Self::of_shared(tool_name, Arc::new(command.to_owned()))
    }

    /// Like [`Self::of_tool`], without a copy of the command.
    pub fn of_shared(tool_name: &str, command: Arc<dyn AsRef<str> + Send + Sync>) -> Self {
        let (is_powershell, text) = (tool_name == "PowerShell", (*command).as_ref());
        let may_need_repair = !is_powershell && text.contains("/(");
        let bash = match tool_name {
            "PowerShell" => Arc::new(powershell_as_bash(text)),
            "BashInput" => Arc::new(typed(text)),
            _ => command,
        };
        Self::of(bash, may_need_repair)
    }

    pub(crate) fn as_written(bash: &str) -> Self {
        Self::of(Arc::new(bash.to_owned()), false)
    }

    fn of(bash: Source, may_need_repair: bool) -> Self {
        Self(Arc::new(Trees { tree: Tree::of(bash), may_need_repair, repaired: OnceLock::new() }))
    }

    /// What it does when it is run at `site`.
    pub fn effects(&self, site: &Site) -> Effects {
        self.effects_through(site, site.links())
    }

    /// Like [`Self::effects`], but asks `links` about the paths that it changes, in place of the site's own links.
    pub fn effects_through(&self, site: &Site, links: &dyn Links) -> Effects {
        self.effects_within(site, links, self.0.tree.room_left())
    }

    pub(crate) fn effects_within(&self, site: &Site, links: &dyn Links, room: usize) -> Effects {
        let Trees { tree, may_need_repair, repaired } = &*self.0;
        let mut effects = tree.effects(site, links, room);
        if *may_need_repair && has_syntax_error(&effects) {
            let tree = repaired.get_or_init(|| Tree::of(Arc::new(with_brackets_escaped(tree.text()))));
            let mut meant = tree.effects(site, links, effects.room_left);
            if !has_syntax_error(&meant) {
                meant.is_repaired = true;
                effects = meant;
            }
        }
        effects.line = Some(self.clone());
        effects
    }
}

impl fmt::Debug for Line {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Line").finish_non_exhaustive()
    }
}

/// What a shell gets when these keys are pressed in its terminal.
fn typed(keys: &str) -> String {
    let mut text = String::with_capacity(keys.len());
    let mut keys = keys.chars().peekable();
    while let Some(key) = keys.next() {
        match key {
            '\x08' | '\x7f' if text.ends_with('\n') => {}
            '\x08' | '\x7f' => _ = text.pop(),
            // An arrow key, or a mark around pasted text.
            '\x1b' if keys.next_if_eq(&'[').is_some() => _ = keys.find(|key| ('@'..='~').contains(key)),
            // Enter, and keys such as Ctrl-C and Ctrl-U, after which a new command starts.
            _ if key.is_ascii_control() && key != '\t' => text.push('\n'),
            _ => text.push(key),
        }
    }
    text
}

fn has_syntax_error(effects: &Effects) -> bool {
    effects.script.unknown.iter().any(|unknown| unknown.kind == UnknownKind::Syntax)
}

/// Web frameworks name folders like `app/(public)`, and models forget to quote them.
fn with_brackets_escaped(line: &str) -> String {
    let mut pieces = line.split("/(");
    let mut repaired = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let is_name = |name: &str| name.chars().all(|c| c.is_alphanumeric() || matches!(c, '-' | '_'));
        match piece.split_once(')').filter(|(name, _)| is_name(name)) {
            Some((name, rest)) => repaired.extend(["/\\(", name, "\\)", rest]),
            None => repaired.extend(["/(", piece]),
        }
    }
    repaired
}
