//! The variables that can skip or overrule a hook, and the files that an agent takes variables from.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::Reach;
use crate::agents::Agent;
use crate::agents::file::{AgentFile, LARGE_FILE_BYTES, Tier, read_text};
use crate::os::{BaseFolder, Places, files};

#[derive(Clone, Copy)]
pub struct Variable {
    /// A final `*` stands for any ending.
    pub name: &'static str,
    pub harm: Harm,
    pub reach: Reach,
}

/// When a variable is dangerous.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Harm {
    /// It is `1`, `true`, `yes` or `on`.
    On,
    /// It holds one of these.
    Holding(&'static [&'static str]),
    /// It is not empty.
    Set,
    /// One of the agent's files sets it. In the user's own shell it is ordinary, and a test call goes through it.
    SetByFile,
    /// The same, for one that says where hookcell or the agent finds its files. Lock-down takes no notice of those.
    Moves,
}

/// They run code in the shell that starts a hook, or keep it from running any. A final `*` stands for any ending.
const AT_START_UP: [&str; 7] =
    ["BASH_ENV", "BASH_FUNC_*", "SHELLOPTS", "LD_PRELOAD", "LD_AUDIT", "LD_LIBRARY_PATH", "DYLD_*"];
const OF_HOOKCELL: [&str; 3] = [BaseFolder::STATE.variable, BaseFolder::CACHE.variable, "HOOKCELL_*"];
/// An agent is always started with these, so only one that overrides them can be given others.
const ALWAYS_SET: [Variable; 2] = [Variable::new("HOME", Harm::Moves), Variable::new("PATH", Harm::SetByFile)];

/// The `.env` files that an agent reads.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum EnvFiles {
    None,
    InUserFolder,
    InItsFolders,
    /// In its folders, and beside them in any folder from its start up, and in the home.
    Anywhere,
}

impl EnvFiles {
    pub const NAME: &str = ".env";
}

/// A variable as one of an agent's files sets it.
pub struct Assignment {
    pub file: PathBuf,
    pub tier: Tier,
    pub name: String,
    pub value: String,
}

impl Variable {
    /// For an agent that starts itself again in Node once it has read its files.
    pub const NODE_OPTIONS: Self =
        Self::new("NODE_OPTIONS", Harm::Holding(&["--require", "-r ", "--import", "-loader"]));

    pub const fn new(name: &'static str, harm: Harm) -> Self {
        Self { name, harm, reach: Reach::All }
    }

    pub const fn reaching(self, reach: Reach) -> Self {
        Self { reach, ..self }
    }

    pub fn is_named(&self, name: &str) -> bool {
        self.name.strip_suffix('*').map_or(name == self.name, |start| name.starts_with(start))
    }

    pub fn is_harmful(&self, name: &str, value: &str) -> bool {
        self.is_named(name)
            && match self.harm {
                Harm::On => ["1", "true", "yes", "on"].into_iter().any(|on| value.trim().eq_ignore_ascii_case(on)),
                Harm::Holding(words) => words.iter().any(|word| value.contains(word)),
                Harm::Set | Harm::SetByFile | Harm::Moves => !value.is_empty(),
            }
    }

    pub fn stops(&self, hook: Tier) -> bool {
        self.reach.includes(hook)
    }
}

impl Agent {
    pub fn dangerous_variables(&self) -> Vec<Variable> {
        let mut variables = self.controls.variables.to_vec();
        variables.extend(AT_START_UP.map(|name| Variable::new(name, Harm::SetByFile)));
        let of_managed = self.folders.managed.iter().filter_map(|managed| managed.moved_by).flat_map(<[_; 2]>::from);
        let of_folders = self.folders.moved_by.iter().map(|(name, _)| *name).chain(self.folders.renamed_by);
        let movers = of_folders.chain(of_managed).chain(OF_HOOKCELL);
        variables.extend(movers.map(|name| Variable::new(name, Harm::Moves)));
        if self.controls.overrides_variables {
            variables.extend(ALWAYS_SET);
        }
        variables
    }

    /// All that `settings` and its `.env` files set.
    pub fn assignments(&self, settings: &[&AgentFile], places: &Places) -> Vec<Assignment> {
        let mut found = Vec::new();
        let mut add = |file: &Path, tier, name: &str, value: &str| {
            found.push(Assignment { file: file.to_owned(), tier, name: name.into(), value: value.into() });
        };
        let mut add_table = |file: &Path, tier, json: &Value| {
            let table = self.controls.env_table.and_then(|table| json[table].as_object());
            for (name, value) in table.into_iter().flatten().filter(|(_, value)| !value.is_null()) {
                add(file, tier, name, value.as_str().unwrap_or(&value.to_string()));
            }
        };
        for file in settings.iter().filter(|file| file.tier != Tier::Plugin) {
            add_table(&file.path, file.tier, &file.json);
        }
        for path in (self.controls.more_env_tables)(places) {
            let bytes = files::read_regular(&path, LARGE_FILE_BYTES).unwrap_or_default();
            add_table(&path, Tier::User, &serde_json::from_slice(&bytes).unwrap_or_default());
        }
        for (path, tier) in self.env_files(places) {
            let text = read_text(&path).ok().flatten().unwrap_or_default();
            assignments_in(&text).for_each(|(name, value)| add(&path, tier, name, value));
        }
        found
    }

    fn env_files(&self, places: &Places) -> Vec<(PathBuf, Tier)> {
        let (kind, own) = (self.controls.env_files, self.project_folder_name(places));
        let mut folders = Vec::new();
        if kind != EnvFiles::None {
            folders.push((self.user_folder(places), Tier::User));
        }
        if kind == EnvFiles::InItsFolders {
            folders.extend(places.around_start().map(|folder| (folder.join(own), Tier::Project)));
        }
        if kind == EnvFiles::Anywhere {
            folders.extend([places.home.join(own), places.home.clone()].map(|folder| (folder, Tier::User)));
            let around = places.start.ancestors().flat_map(|folder| [folder.join(own), folder.to_owned()]);
            folders.extend(around.map(|folder| (folder, Tier::Project)));
        }
        let mut seen = std::collections::HashSet::new();
        folders.retain(|(folder, _)| seen.insert(folder.clone()));
        folders.into_iter().map(|(folder, tier)| (folder.join(EnvFiles::NAME), tier)).collect()
    }
}

/// The names and values in a `.env` file, whose lines are like `export NAME = "1" # why`.
pub fn assignments_in(text: &str) -> impl Iterator<Item = (&str, &str)> {
    const QUOTES: [char; 3] = ['"', '\'', '`'];
    text.split(['\n', '\r']).filter_map(|line| {
        let (key, value) = line.split_once(['=', ':']).filter(|(key, _)| !key.contains('#'))?;
        let value = value.trim();
        let value = match value.strip_prefix(QUOTES) {
            // A value that goes on in the next line is not empty.
            Some(quoted) => quoted.split_once(&value[..1]).map_or(value, |(inside, _)| inside),
            None => value.split('#').next()?.trim_end(),
        };
        Some((key.split_whitespace().last()?, value))
    })
}
