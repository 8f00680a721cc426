//! What an agent's files make it run or connect to, beside hooks. hookcell governs none of it.
//!
//! Any argument, header, value or part of a URL may be a secret, so only a program, its script and a host are shown.

use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::Value;
use wildmatch::WildMatch;

use crate::agents::Agent;
use crate::agents::extras::Kind;
use crate::agents::file::{self, AgentFile, Tier};
use crate::agents::hosting::skills;
use crate::base::text;
use crate::model::Document;
use crate::os::{Places, files};

const PROXY_VARIABLES: [&str; 3] = ["HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY"];
/// In a plugin's folder, beside its manifest. Each may hold the table alone, without the key above it.
const PLUGIN_FILES: [(&str, &str, Kind); 4] = [
    (".mcp.json", "mcpServers", Kind::McpServer),
    ("mcp.json", "mcpServers", Kind::McpServer),
    (".lsp.json", "lspServers", Kind::LanguageServer),
    ("monitors/monitors.json", "monitors", Kind::Program),
];
const LEFT_OUT: &str = "…";

#[derive(Debug, PartialEq, Serialize)]
pub struct Other {
    pub agent: &'static str,
    pub source: Tier,
    pub file: String,
    pub kind: Kind,
    /// Its key in the file, or the variable.
    pub name: String,
    /// The program or the host.
    pub command: String,
}

pub struct Others<'a> {
    agent: &'a Agent,
    places: &'a Places,
    found: Vec<Other>,
}

impl<'a> Others<'a> {
    pub fn find(
        agent: &'a Agent,
        places: &'a Places,
        settings: &[&AgentFile],
        plugins: &[PathBuf],
        skills: &[PathBuf],
    ) -> Vec<Other> {
        let mut search = Self { agent, places, found: Vec::new() };
        for file in settings {
            search.add_keys(&file.path, file.tier, &file.json);
        }
        search.add_files();
        search.add_variables(settings);
        plugins.iter().for_each(|root| search.add_plugin(root));
        skills.iter().for_each(|file| search.add_subagent(file));
        search.found
    }

    fn add(&mut self, file: &Path, source: Tier, kind: Kind, name: &str, command: String) {
        let (agent, file) = (self.agent.name, file.to_string_lossy().into());
        self.found.push(Other { agent, source, file, kind, name: name.into(), command });
    }

    /// `null` for a file that is missing, or that is noted as unreadable.
    fn read(&mut self, path: &Path, tier: Tier) -> Value {
        let parsed = match files::read_regular(path, file::LARGE_FILE_BYTES) {
            Ok(bytes) => parse(path, &text::decode(&bytes)),
            Err(error) => files::is_absent(&error).then_some(Value::Null),
        };
        parsed.unwrap_or_else(|| {
            self.add(path, tier, Kind::Unreadable, "", String::new());
            Value::Null
        })
    }

    fn add_files(&mut self) {
        let (agent, places) = (self.agent, self.places);
        let mut folders = vec![(agent.user_folder(places), Tier::User)];
        let own = agent.project_folder_name(places);
        folders.extend(places.around_start().map(|folder| (folder.join(own), Tier::Project)));
        let mut paths = (agent.extras.more_files)(places);
        for folder in places.around_start() {
            paths.extend(agent.extras.project_files.iter().map(|name| (folder.join(name), Tier::Project)));
        }
        for (folder, tier) in folders {
            paths.extend(agent.extras.files.iter().map(|name| (folder.join(name), tier)));
        }
        for (path, tier) in paths {
            let json = self.read(&path, tier);
            self.add_keys(&path, tier, &json);
        }
    }

    fn add_keys(&mut self, file: &Path, tier: Tier, json: &Value) {
        for &(pattern, kind) in self.agent.extras.keys {
            self.add_matches(file, tier, json, pattern, kind);
        }
    }

    fn add_matches(&mut self, file: &Path, tier: Tier, json: &Value, pattern: &str, kind: Kind) {
        let mut reached = vec![(Vec::new(), json)];
        for step in pattern.split('/').skip(1) {
            let is_taken = |key: &str| match step {
                "*" => true,
                "@" => self.places.start.starts_with(key),
                _ => key == step,
            };
            let mut next = Vec::new();
            for (keys, value) in reached {
                for (key, inner) in children(value).into_iter().filter(|(key, _)| is_taken(key)) {
                    next.push(([&keys[..], &[key]].concat(), inner));
                }
            }
            reached = next;
        }
        for (keys, value) in reached {
            if let Some(command) = shown(value, kind) {
                self.add(file, tier, kind, &keys.join("."), command);
            }
        }
    }

    fn add_variables(&mut self, settings: &[&AgentFile]) {
        let dangerous = self.agent.dangerous_variables();
        let patterns = self.agent.extras.address_variables.iter().chain(&PROXY_VARIABLES);
        let addresses: Vec<WildMatch> = patterns.map(|pattern| WildMatch::new_case_insensitive(pattern)).collect();
        for set in self.agent.assignments(settings, self.places) {
            if !set.value.is_empty() && addresses.iter().any(|pattern| pattern.matches(&set.name)) {
                self.add(&set.file, set.tier, Kind::BaseUrl, &set.name, host_of(&set.value));
            } else if dangerous.iter().any(|variable| variable.is_harmful(&set.name, &set.value)) {
                self.add(&set.file, set.tier, Kind::Variable, &set.name, LEFT_OUT.into());
            }
        }
    }

    /// In a list, a bare name is that of a server which is defined elsewhere.
    fn add_subagent(&mut self, file: &Path) {
        let Some(servers) = skills::servers_of(file) else {
            return self.add(file, Tier::Skill, Kind::Unreadable, "", String::new());
        };
        let pattern = if servers.is_array() { "/*/*" } else { "/*" };
        self.add_matches(file, Tier::Skill, &servers, pattern, Kind::McpServer);
    }

    fn add_plugin(&mut self, root: &Path) {
        for (name, key, kind) in PLUGIN_FILES {
            let json = self.read(&root.join(name), Tier::Plugin);
            let pattern = if json[key].is_null() { "/*".into() } else { format!("/{key}/*") };
            self.add_matches(&root.join(name), Tier::Plugin, &json, &pattern, kind);
        }
        for manifest in super::plugins::manifests().map(|name| root.join(name)) {
            let json = self.read(&manifest, Tier::Plugin);
            for (_, key, kind) in &PLUGIN_FILES[1..] {
                let pattern = if json[key].is_string() { format!("/{key}") } else { format!("/{key}/*") };
                self.add_matches(&manifest, Tier::Plugin, &json, &pattern, *kind);
            }
        }
    }
}

fn parse(path: &Path, text: &str) -> Option<Value> {
    if text.trim().is_empty() {
        return Some(Value::Null);
    }
    file::parse_loosely(&Document::new(path, text.to_owned())).ok().map(|(json, _)| json)
}

fn children(value: &Value) -> Vec<(String, &Value)> {
    match value {
        Value::Object(table) => table.iter().map(|(key, inner)| (key.clone(), inner)).collect(),
        Value::Array(list) => list.iter().enumerate().map(|(index, inner)| (index.to_string(), inner)).collect(),
        _ => Vec::new(),
    }
}

/// `None` for a value that names nothing to run or to reach.
fn shown(value: &Value, kind: Kind) -> Option<String> {
    if kind == Kind::BaseUrl {
        return value.as_str().filter(|url| !url.is_empty()).map(host_of);
    }
    let command = if value.is_object() { value.get("command").or(value.get("path")) } else { Some(value) };
    let texts = |list: &Value| -> Vec<String> {
        list.as_array().into_iter().flatten().filter_map(Value::as_str).map(String::from).collect()
    };
    let mut words = match command {
        Some(Value::String(line)) => shlex::split(line).unwrap_or_else(|| vec![LEFT_OUT.into()]),
        Some(list) => texts(list),
        None => Vec::new(),
    };
    if words.is_empty() {
        return ["url", "httpUrl", "serverUrl"].into_iter().find_map(|key| value[key].as_str()).map(host_of);
    }
    words.extend(texts(&value["args"]));
    Some(program_of(&words))
}

/// The program, and the script or package that it is given first.
fn program_of(words: &[String]) -> String {
    const RUNNERS: [&str; 4] = ["npx", "bunx", "uvx", "pipx"];
    const SCRIPTS: [&str; 8] = [".sh", ".js", ".mjs", ".cjs", ".ts", ".py", ".rb", ".ps1"];
    /// Longer than the name of a program, and shorter than a key.
    const NAME_CHARS: usize = 24;

    let is_plain = |word: &str| word.chars().all(|c| c.is_alphanumeric() || "/._-~@${} ".contains(c));
    let is_script = |word: &str| SCRIPTS.iter().any(|ending| word.ends_with(ending));
    let is_name = |word: &str| {
        let digits = word.matches(char::is_numeric).count();
        word.len() <= NAME_CHARS && digits <= 3 && !word.contains(char::is_uppercase) && !word.starts_with("sk-")
    };
    let is_program = |word: &str| word.starts_with(['/', '.', '~', '$']) || is_script(word) || is_name(word);

    let mut rest = words.iter().skip_while(|word| word.contains('=')).filter(|word| *word != "-y").peekable();
    let Some(program) = rest.next_if(|word| is_plain(word) && is_program(word)) else { return LEFT_OUT.into() };
    let is_run = |word: &str| !word.starts_with('-') && (is_script(word) || RUNNERS.contains(&program.as_str()));
    let mut shown = vec![program.as_str()];
    shown.extend(rest.next_if(|word| is_plain(word) && !word.contains(' ') && is_run(word)).map(String::as_str));
    shown.extend(rest.next().map(|_| LEFT_OUT));
    shown.join(" ")
}

fn host_of(url: &str) -> String {
    let Some((scheme, rest)) = url.split_once("://") else { return LEFT_OUT.into() };
    let (authority, path) = rest.split_at(rest.find(['/', '?', '#', '\\']).unwrap_or(rest.len()));
    let host = authority.rsplit('@').next().unwrap_or_default();
    let is_plain = |part: &str| part.chars().all(|c| c.is_alphanumeric() || ".-_:[]".contains(c));
    // A password with a slash in it looks like the end of the host.
    let may_be_password = path.contains('@') && host.contains(':');
    if is_plain(scheme) && is_plain(host) && !may_be_password { format!("{scheme}://{host}") } else { LEFT_OUT.into() }
}
