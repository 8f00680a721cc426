//! Gathers what a hook was seen to need: in trials, in the log, and in its own text.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use fancy_regex::Regex;
use hookcell_protocol::{Grant, PathGrant};
use hookcell_sandbox::Want;

use super::lasting;
use crate::audit::reader::{self, LogReader};
use crate::backend::command::Confined;
use crate::base::{limits, text};
use crate::grants::off_limits;
use crate::model::{CommandHandler, Event, Hindrance, Hook, Refusal, Source};
use crate::os::{Places, files};
use crate::settings::executed_files;
use crate::store::Stores;
use crate::{agents, pipeline};

const EVENTS_KEPT: usize = 200;
const EVENTS_TRIED: usize = 10;
const REFUSALS_KEPT: usize = 1000;
/// How scripts read a variable: in a shell, Python, Node and Ruby.
const VARIABLE: &str =
    r#"(?:\$\{?|environ(?:\.get\(|\[)\s*["']|getenv\(\s*["']|process\.env(?:\.|\[["'])|ENV\[["'])([A-Z][A-Z0-9_]+)"#;
/// A confined command has these without a grant.
const NOT_PROPOSED: [&str; 8] = ["HOME", "PATH", "PWD", "TMPDIR", "LANG", "TZ", "SHELL", "OLDPWD"];
/// These keep a cache, which would be cold at each call without `@state`.
const CACHING: [&str; 4] = ["HOOKCELL_STATE_DIR", "uv run", "uvx ", "npx "];
/// With the first but none of the second, a script keeps a named file in the temp folder, most often for its next run.
const FINDING_TEMP: [&str; 4] = ["$TMPDIR", "${TMPDIR", "tmpdir()", "gettempdir("];
const MAKING_TEMP: [&str; 5] = ["mktemp", "mkdtemp", "mkstemp", "TemporaryFile", "TemporaryDirectory"];
/// These write only a file that needs it, and the files of a trial seldom do.
#[rustfmt::skip]
const FORMATTING: [&str; 14] = [
    "--write", "--fix", "--in-place", "prettier", "ruff", "black", "isort", "biome", "gofmt", "goimports", "rustfmt",
    "shfmt", "clang-format", "rubocop",
];

/// What the log holds for the project.
#[derive(Default)]
pub struct History {
    /// The newest last.
    events: VecDeque<Event>,
    refusals: BTreeMap<(Source, String), Vec<Refusal>>,
}

impl History {
    pub fn read(stores: &Stores) -> io::Result<Self> {
        let (mut history, project) = (Self::default(), stores.places.root.to_string_lossy());
        for file in reader::open_all(stores.state()?)? {
            let mut log = LogReader::new(file);
            while let Some((record, _)) = log.next()? {
                if record.project != project {
                    continue;
                }
                let event = record.recorded.and_then(|recorded| Event::from_slice(recorded.event.as_bytes()).ok());
                history.events.extend(event);
                if history.events.len() > EVENTS_KEPT {
                    history.events.pop_front();
                }
                for hook in record.hooks {
                    let known = history.refusals.entry((hook.source, hook.name)).or_default();
                    for refusal in hook.refused {
                        if known.len() < REFUSALS_KEPT && !known.contains(&refusal) {
                            known.push(refusal);
                        }
                    }
                }
            }
        }
        Ok(history)
    }

    pub(super) fn events_for(&self, hook: &Hook) -> Vec<Event> {
        let selected = self.events.iter().rev().filter(|event| !pipeline::select([hook], event).is_empty());
        selected.take(EVENTS_TRIED).cloned().collect()
    }

    pub fn refusals_of(&self, hook: &Hook) -> &[Refusal] {
        self.refusals.get(&(hook.origin.source, hook.name.clone())).map_or(&[], Vec::as_slice)
    }
}

#[derive(Default)]
pub struct Needs {
    /// Absolute paths.
    pub reads: BTreeSet<PathBuf>,
    /// Each with whether it is a folder.
    pub writes: BTreeMap<PathBuf, bool>,
    /// Those that are no plain path.
    pub grants: Vec<Grant>,
    /// What hinders it and is never proposed: secrets, and what no grant gives. The key is what was refused.
    pub closed: BTreeMap<String, Hindrance>,
    /// The command and its scripts.
    pub source: String,
}

impl Needs {
    fn add(&mut self, grant: Grant) {
        if !self.grants.contains(&grant) {
            self.grants.push(grant);
        }
    }

    pub fn add_trial(&mut self, trial: &Confined, event: &Event, places: &Places) {
        let touched: Vec<PathBuf> = event.spelled_paths(places).iter().map(|path| files::resolve(path)).collect();
        for wanted in &trial.heard.wanted {
            let is_touched =
                touched.contains(&wanted.path) && places.project().is_some_and(|root| wanted.path.starts_with(root));
            match wanted.want {
                Want::Cross | Want::Read if is_touched => self.add(Grant::Read(PathGrant::Touched)),
                Want::Write | Want::Replace if is_touched => self.add(Grant::Write(PathGrant::Touched)),
                // To remove a name takes its folder, which the refusal then names.
                want => {
                    let is_folder = matches!(want, Want::MakeFolder | Want::Remove);
                    wanted.refusal.grant().into_iter().for_each(|grant| self.add_suggested(grant, is_folder, places));
                }
            }
        }
        for hindrance in &trial.run.hindrances {
            match &hindrance.grant {
                _ if hindrance.refusal.is_of_secret() => self.leave_closed(hindrance.clone()),
                None => self.leave_closed(hindrance.clone()),
                // The loop above has them, with what was tried there.
                Some(Grant::Read(_) | Grant::Write(_)) => {}
                Some(grant) => self.add(grant.clone()),
            }
        }
    }

    pub fn add_logged(&mut self, refusal: &Refusal, places: &Places) {
        match refusal.suggested_grant() {
            Some(grant) if !refusal.is_of_secret() => self.add_suggested(grant, false, places),
            _ => Hindrance::logged(refusal).into_iter().for_each(|hindrance| self.leave_closed(hindrance)),
        }
    }

    fn leave_closed(&mut self, hindrance: Hindrance) {
        self.closed.insert(hindrance.refusal.path.clone(), hindrance);
    }

    fn add_suggested(&mut self, grant: Grant, is_folder: bool, places: &Places) {
        let absolute = |path: &str| files::normalize(&files::absolute(path, &places.root, &places.home));
        match grant {
            Grant::Read(PathGrant::Path(path)) => drop(self.reads.insert(absolute(&path))),
            Grant::Write(PathGrant::Path(path)) => {
                let path = absolute(&path);
                let is_folder = is_folder || path.is_dir();
                *self.writes.entry(path).or_default() |= is_folder;
            }
            other => self.add(other),
        }
    }

    /// What no trial can show: the variables that it reads, and the answers that it gives only at times.
    pub fn add_source(&mut self, handler: &CommandHandler, places: &Places) {
        let mut source = handler.line();
        for script in executed_files(handler, places).iter().filter(|script| !is_installed(script)) {
            source.extend(["\n", &text::decode(&files::read_regular(script, limits::MIB).unwrap_or_default())]);
        }
        let has_any = |parts: &[&str]| parts.iter().any(|part| source.contains(part));
        if has_any(&CACHING) {
            self.add(Grant::Write(PathGrant::State));
        }
        if has_any(&FINDING_TEMP) && !has_any(&MAKING_TEMP) {
            self.add(Grant::Env("TMPDIR".into()));
            self.writes.insert(files::resolve(places.caller.temp_folder()), true);
        }
        let env_files: Vec<&str> =
            agents::ALL.iter().filter_map(|agent| Some(agent.own_hooks.env_file.as_ref()?.variable)).collect();
        let has_word = |word: &&str| source.split(|c: char| !c.is_alphanumeric() && c != '-').any(|own| own == *word);
        if self.grants.contains(&Grant::Read(PathGrant::Touched)) && FORMATTING.iter().any(has_word) {
            self.add(Grant::Write(PathGrant::Touched));
        }
        if has_any(&["updatedInput", "updatedToolOutput", "updatedMCPToolOutput"]) {
            self.add(Grant::Rewrite);
        }
        if has_any(&["\"allow", "'allow'", "\"approve", "'approve'"]) && has_any(&["ecision", "behavior"]) {
            self.add(Grant::Approve);
        }
        static USES: LazyLock<Regex> = LazyLock::new(|| Regex::new(VARIABLE).expect("the pattern is a constant"));
        for found in USES.captures_iter(source.as_str()).flatten() {
            let [whole, name] = [0, 1].map(|group| found.get(group).map_or("", |part| part.as_str()));
            let is_given =
                NOT_PROPOSED.contains(&name) || agents::is_exported_variable(name) || handler.env.contains_key(name);
            // A shell script's own variables look the same, and are not set here.
            let is_from_outside = !whole.starts_with('$') || places.caller.variable(name).is_some();
            if is_from_outside && !is_given && !env_files.contains(&name) && !name.starts_with("HOOKCELL_") {
                self.add(Grant::Env(name.to_owned()));
            }
        }
        self.source = source;
    }

    pub fn lasting_part<'a>(&self, path: &'a Path, places: &Places) -> &'a Path {
        lasting::lasting_part(path, [&places.root, &places.home], &self.source)
    }

    /// A name that varies takes its folder, and an agent's folder is not granted as a whole.
    pub fn set_aside_what_no_grant_opens(&mut self, places: &Places) {
        let varies_in_agents_folder = |path: &&PathBuf| {
            let lasting = self.lasting_part(path, places);
            lasting != *path && off_limits::is_agent_folder(lasting)
        };
        let closed: Vec<PathBuf> =
            self.reads.iter().chain(self.writes.keys()).filter(varies_in_agents_folder).cloned().collect();
        for path in closed {
            let fix = "its name varies, so keep it in a folder of its own, or in $HOOKCELL_STATE_DIR";
            let folder = places.spelling(self.lasting_part(&path, places));
            self.leave_closed(Hindrance::closed(&path.to_string_lossy(), fix, &folder));
            self.reads.remove(&path);
            self.writes.remove(&path);
        }
    }
}

fn is_installed(program: &Path) -> bool {
    program.starts_with("/usr") || program.starts_with("/bin")
}
