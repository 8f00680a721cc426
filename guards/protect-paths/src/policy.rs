//! Which paths may be written.

use std::path::Path;

use guard_common::{
    Concern, ConfigError, Levels, is_agents_own, is_in_cache, is_temporary, is_vital_to_git, names_git_folder,
};
use hookcell_sdk::shell::{Location, Site};
use serde::Deserialize;

use crate::{DENIED, GIT, OUTSIDE, RULES};

const TEMP: &str = "@temp";

/// The names in `/dev` that are streams.
const STREAMS: [&str; 6] = ["null", "zero", "full", "stdout", "stderr", "tty"];

/// The hook's `config`.
#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    allow: Vec<String>,
    deny: Vec<String>,
    rules: Levels,
}

impl Default for Config {
    fn default() -> Self {
        Self { allow: vec![".".into(), TEMP.into()], deny: Vec::new(), rules: Levels::default() }
    }
}

/// What a call does to one path.
pub struct Change<'a> {
    pub location: &'a Location,
    /// How links on the way spell it.
    pub aliases: &'a [Location],
    /// Whether all that lies in it changes too.
    pub covers_contents: bool,
    pub deletes: bool,
}

pub struct Policy<'a> {
    pub levels: &'a Levels,
    transcript_path: Option<&'a Path>,
    site: &'a Site,
    allowed: Vec<Location>,
    allows_temp: bool,
    denied: Vec<Location>,
    git_folders: Vec<Location>,
}

impl<'a> Policy<'a> {
    pub fn new(config: &'a Config, site: &'a Site, transcript_path: Option<&'a Path>) -> Result<Self, ConfigError> {
        config.rules.validate(RULES.iter().map(|rule| rule.id))?;
        let folders = config.allow.iter().filter(|entry| *entry != TEMP);
        if let Some(entry) = folders.clone().find(|entry| entry.starts_with('@') || entry.contains('*')) {
            return Err(ConfigError(format!(
                "\"allow\" takes paths without globs, and \"{TEMP}\"; correct \"{entry}\""
            )));
        }
        if let Some(entry) = config.deny.iter().find(|entry| entry.starts_with('@') || entry.contains("**")) {
            return Err(ConfigError(format!("\"deny\" takes paths, with * inside one name; correct \"{entry}\"")));
        }
        Ok(Self {
            levels: &config.rules,
            transcript_path,
            site,
            allowed: folders.flat_map(|entry| site.all_configured(entry)).collect(),
            allows_temp: config.allow.iter().any(|entry| entry == TEMP),
            denied: config.deny.iter().flat_map(|entry| site.all_configured(entry)).collect(),
            git_folders: site.all_configured(".git"),
        })
    }

    /// Each rule that the change breaks.
    pub fn refusals(&self, change: &Change<'_>) -> Vec<Concern> {
        let location = change.location;
        let mut refusals = Vec::new();
        if is_stream(location) {
            return refusals;
        }
        let mut refuse = |rule, text: String| refusals.push(Concern::certain(rule, text));
        let grants: Vec<&Location> = self.allowed.iter().filter(|folder| location.below(folder).is_some()).collect();
        for spelling in std::iter::once(location).chain(change.aliases) {
            let touches = |folder: &&Location| {
                spelling.may_be_in(folder) || (change.covers_contents && spelling.may_hold(folder))
            };
            let protected = |folder| format!("Writing {spelling} would change {folder}, which is protected");
            if let Some(denied) = self.denied.iter().find(touches) {
                refuse(DENIED, protected(denied.clone()));
            }
            // `.git` is protected, unless a grant names it or a path in it, or git can do without what changes.
            let is_open = |git: &Location| {
                spelling.below(git).is_some_and(|names| !is_vital_to_git(names))
                    || grants.iter().any(|folder| folder.below(git).is_some())
            };
            let nested_git = git_folder_around(spelling).filter(|_| !grants.is_empty());
            if let Some(git) = self.git_folders.iter().chain(&nested_git).filter(|git| !is_open(git)).find(touches) {
                refuse(GIT, protected(git.clone()));
            }
        }
        if grants.is_empty() && !self.is_scratch(change) {
            refuse(OUTSIDE, format!("{location} is outside the writable folders"));
        }
        refusals
    }

    fn is_scratch(&self, change: &Change<'_>) -> bool {
        let (location, site) = (change.location, self.site);
        let clears_cache = change.deletes && is_in_cache(location, site);
        (self.allows_temp && (is_temporary(location, site) || clears_cache))
            || is_agents_own(location, site, self.transcript_path)
    }

    pub fn advice(&self) -> String {
        let mut folders: Vec<String> = self.allowed.iter().map(Location::to_string).collect();
        if self.allows_temp {
            folders.push("the temp folders".to_owned());
        }
        let folders = if folders.is_empty() { "none".to_owned() } else { folders.join(", ") };
        let reminder =
            if self.leaves_out_project() { " The project is writable only if \".\" is listed too." } else { "" };
        format!("Keep to the writable folders, which the user lists under \"allow\": {folders}.{reminder}")
    }

    /// `allow` replaces the default, which is easily overlooked by one who adds a folder.
    pub fn leaves_out_project(&self) -> bool {
        let overlaps =
            |project| self.allowed.iter().any(|folder| folder.may_be_in(project) || folder.may_hold(project));
        self.site.project().is_some_and(|project| !overlaps(project))
    }
}

fn git_folder_around(location: &Location) -> Option<Location> {
    let at = location.names().iter().position(|name| names_git_folder(name))?;
    Some(Location::new(&location.names()[..at].join("/")).join(".git"))
}

/// Whether writing there changes no file.
pub fn is_stream(location: &Location) -> bool {
    match location.names() {
        [dev, name] if dev == "dev" => STREAMS.contains(&name.as_str()),
        [dev, folder, _] if dev == "dev" => folder == "fd" || folder == "pts",
        [proc, process, fd, _] => proc == "proc" && process == "self" && fd == "fd",
        _ => false,
    }
}
