//! What is known about the shell at one point of a script. Whatever might differ between two ways
//! of reaching that point is forgotten.

use std::collections::BTreeMap;
use std::rc::Rc;

use crate::limits::MAX_VARIABLES;

/// No real path is longer, and every command holds a copy.
const MAX_DIRECTORY_LENGTH: usize = 4096;

#[derive(Clone, Default, PartialEq)]
struct Variable {
    value: Option<Rc<str>>,
    exported: bool,
}

#[derive(Clone, Default, PartialEq)]
pub(super) struct State {
    pub directory: Option<Rc<str>>,
    /// The variables that the script may have changed, shared until a branch changes them.
    variables: Rc<BTreeMap<Rc<str>, Variable>>,
    /// Whether the other variables still have the values that the caller knows.
    inherits: bool,
    /// Whether an assignment can be trusted to last, which it cannot after `declare -n`.
    tracks: bool,
    /// Whether the shell has exited, so that this state does not reach later commands.
    pub exited: bool,
    /// Whether the last command has certainly [failed](super::failures).
    pub has_failed: bool,
    /// Whether `set -e` certainly holds.
    pub exits_on_failure: bool,
}

impl State {
    pub fn start() -> Self {
        Self { directory: Some(".".into()), inherits: true, tracks: true, ..Self::default() }
    }

    pub fn get(&self, name: &str, environment: &dyn Fn(&str) -> Option<String>) -> Option<Rc<str>> {
        match self.variables.get(name) {
            Some(variable) => variable.value.clone(),
            None if self.inherits => environment(name).map(Rc::from),
            None => None,
        }
    }

    /// Whether the script has certainly left `name` alone.
    pub fn is_untouched(&self, name: &str) -> bool {
        self.inherits && !self.variables.contains_key(name)
    }

    pub fn is_assigned(&self, name: &str) -> bool {
        self.variables.contains_key(name)
    }

    pub fn len(&self) -> usize {
        self.variables.len()
    }

    pub fn set(&mut self, name: &str, value: Option<Rc<str>>, exported: bool) {
        if self.variables.len() >= MAX_VARIABLES {
            self.forget_variables();
        }
        let variable = Rc::make_mut(&mut self.variables).entry(name.into()).or_default();
        variable.value = value.filter(|_| self.tracks);
        variable.exported = exported;
    }

    pub fn forget_variables(&mut self) {
        self.variables = Rc::default();
        self.inherits = false;
    }

    /// For code that could have done anything to the shell.
    pub fn forget_all(&mut self) {
        self.forget_variables();
        self.directory = None;
        self.exits_on_failure = false;
    }

    pub fn stop_tracking(&mut self) {
        self.forget_variables();
        self.tracks = false;
    }

    /// Keeps what a new shell process would know.
    pub fn enter_child_shell(&mut self) {
        self.exits_on_failure = false;
        for variable in Rc::make_mut(&mut self.variables).values_mut() {
            variable.value.take_if(|_| !variable.exported);
        }
    }

    /// Moves to `path`, or to an unknown place.
    pub fn change_directory(&mut self, path: Option<&str>) {
        let joined = match (path, &self.directory) {
            (Some(path), _) if path.starts_with('/') => Some(normalize(path)),
            (Some(path), Some(current)) => Some(normalize(&format!("{current}/{path}"))),
            _ => None,
        };
        self.directory = joined.filter(|path| self.tracks && path.len() <= MAX_DIRECTORY_LENGTH).map(Rc::from);
        self.set("PWD", self.directory.clone().filter(|path| path.starts_with('/')), true);
        self.set("OLDPWD", None, true);
    }

    /// Allows for a `cd` since `before` having failed.
    pub fn doubt_directory(&mut self, before: &Option<Rc<str>>) {
        if self.directory != *before {
            self.change_directory(None);
        }
    }

    /// Keeps what holds both here and in `other`.
    pub fn merge(&mut self, other: &Self) {
        if other.exited {
            return;
        }
        if self.exited {
            return self.clone_from(other);
        }
        self.directory.take_if(|directory| Some(&*directory) != other.directory.as_ref());
        self.inherits &= other.inherits;
        self.tracks &= other.tracks;
        self.has_failed &= other.has_failed;
        self.exits_on_failure &= other.exits_on_failure;
        if Rc::ptr_eq(&self.variables, &other.variables) {
            return;
        }
        let variables = Rc::make_mut(&mut self.variables);
        for (name, variable) in variables.iter_mut() {
            if !other.variables.get(name).is_some_and(|theirs| theirs.is_same(variable)) {
                *variable = Variable::default();
            }
        }
        for name in other.variables.keys() {
            variables.entry(Rc::clone(name)).or_default();
        }
        if variables.len() > MAX_VARIABLES {
            self.forget_variables();
        }
    }
}

impl Variable {
    /// Long values count as the same only if shared, so that merging never compares much text.
    fn is_same(&self, other: &Self) -> bool {
        self.exported == other.exported
            && match (&self.value, &other.value) {
                (Some(ours), Some(theirs)) => Rc::ptr_eq(ours, theirs) || (ours.len() < 256 && ours == theirs),
                _ => false,
            }
    }
}

fn normalize(path: &str) -> String {
    let absolute = path.starts_with('/');
    let mut names = Vec::new();
    for name in path.split('/') {
        match name {
            "" | "." => {}
            ".." if absolute || names.last().is_some_and(|last| *last != "..") => _ = names.pop(),
            _ => names.push(name),
        }
    }
    match (absolute, names.join("/")) {
        (true, path) => format!("/{path}"),
        (false, path) if path.is_empty() => ".".to_owned(),
        (false, path) => path,
    }
}
