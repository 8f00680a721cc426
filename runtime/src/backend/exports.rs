//! The variables that a confined command sets for the agent's later shell commands.
//!
//! The agent's shell runs its file of variables as code, so the command writes a private one, which is read as data.
//! The invariant: only granted names reach the agent's file, each with a quoted literal. Any other line is a hindrance.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use hookcell_protocol::Grant;
use hookcell_sandbox::confine::{Confinement, Effects, Outbox};
use rustix::fs::OFlags;

use crate::agents;
use crate::base::{limits, text};
use crate::model::{Hindrance, Hook};
use crate::os::Places;
use crate::os::spawn::Program;

/// The agent puts the file before each of its commands, and the kernel takes 128 KiB as one argument.
const MOST_BYTES: usize = 64 * 1024;

pub struct Exports {
    variable: &'static str,
    outbox: Outbox,
    /// The agent's file. `None` in a trial.
    target: Option<PathBuf>,
    /// What a value may refer to: nothing that the command could not read anyway.
    known: BTreeMap<String, String>,
}

/// The variable that names the agent's file at this hook's event. At any other, only a stranger can have set it.
pub fn variable_for(hook: &Hook) -> Option<&'static str> {
    let its_agents = agents::ALL.iter().filter(|agent| hook.agent.is_none_or(|name| name == agent.name));
    let mut files = its_agents.filter_map(|agent| agent.own_hooks.env_file.as_ref());
    files.find(|file| file.events.contains(&hook.event.as_str())).map(|file| file.variable)
}

impl Exports {
    /// Gives the program a private file, where its agent would give it one.
    pub fn offer(
        hook: &Hook,
        agent: Option<&str>,
        program: &mut Program,
        confinement: &Confinement,
        places: &Places,
    ) -> io::Result<Option<Self>> {
        let Some(variable) = variable_for(hook) else { return Ok(None) };
        // Under an agent that has no such file, a project's `.env` may have set the variable.
        if agent.and_then(agents::Agent::named).is_some_and(|agent| agent.own_hooks.env_file.is_none()) {
            return Ok(None);
        }
        let target = match (confinement.effects, places.caller.path_variable(variable)) {
            (Effects::Discarded | Effects::Layered, _) => None,
            (Effects::Lasting, Some(file)) => Some(file.to_owned()),
            (Effects::Lasting, None) => return Ok(None),
        };
        let outbox = Outbox::create(&confinement.folders, "hookcell-exports")?;
        program.set(variable, outbox.path());
        let own = program.variables.iter().map(|(name, value)| (name.to_string_lossy(), value.to_string_lossy()));
        // The agent's shell has a folder of its own.
        let own = own.filter(|(name, _)| name != "PWD" && name != variable);
        let mut known: BTreeMap<String, String> = own.map(|(name, value)| (name.into(), value.into())).collect();
        known.insert("HOME".into(), places.home.to_string_lossy().into());
        Ok(Some(Self { variable, outbox, target, known }))
    }

    /// Hands the agent what the hook may set, once it has ended. Returns what it may not.
    pub fn pass_on(mut self, hook: &Hook) -> Vec<Hindrance> {
        let whole = format!("${}", self.variable);
        let written = match self.outbox.read(MOST_BYTES).and_then(|bytes| io::read_to_string(&bytes[..])) {
            Ok(written) => written,
            Err(cause) => return vec![Hindrance::closed(&whole, &format!("it cannot be read: {cause}"), &whole)],
        };
        let (mut passed, mut refused) = (String::new(), Vec::new());
        for (index, line) in written.lines().enumerate() {
            // A line may hold a secret, so it is not quoted.
            let at_line = |reason| Hindrance::closed(&format!("line {} of {whole}", index + 1), reason, &whole);
            let assignments = match read_line(line, &self.known) {
                Ok(assignments) => assignments,
                Err(Unread::Code) => {
                    refused.push(at_line("only `export NAME=value` is passed on, as the agent's shell would run code"));
                    continue;
                }
                Err(Unread::GoesOn) => {
                    refused.push(at_line("it is not whole, so neither it nor the lines after it are passed on"));
                    break;
                }
            };
            for (name, value) in assignments {
                match value {
                    _ if !agents::is_exportable(&name) => refused.push(Hindrance::closed(
                        &format!("the export of {}", text::excerpt(&name)),
                        "that name can load code or steer an agent, so only an unconfined hook can set it",
                        &format!("${name}"),
                    )),
                    None => refused.push(at_line("its value is not one line of text that is known beforehand")),
                    Some(_) if !is_granted(&name, hook) => refused.push(Hindrance::export(&name)),
                    Some(value) => {
                        passed.extend(["export ", &name, "='", &value.replace('\'', r"'\''"), "'\n"]);
                        self.known.insert(name, value);
                    }
                }
            }
            if passed.len() > MOST_BYTES {
                return vec![Hindrance::closed(&whole, "its values are too long for the agent's shell", &whole)];
            }
        }
        refused.truncate(limits::REFUSALS);
        if hook.rules.without.has(&whole) {
            refused.iter_mut().for_each(|one| one.refusal.without = Some(whole.clone()));
        }
        if let Some(target) = self.target.as_ref().filter(|_| !passed.is_empty())
            && let Err(cause) = append(target, &passed)
        {
            refused.push(Hindrance::closed(&whole, &format!("the agent's file cannot be written: {cause}"), &whole));
        }
        refused
    }
}

fn is_granted(name: &str, hook: &Hook) -> bool {
    hook.capabilities().is_some_and(|granted| granted.includes(&Grant::Export(name.into())))
}

enum Unread {
    Code,
    /// It opens a quote, a block or a here-document, so the next lines are not what they seem.
    GoesOn,
}

/// The names that a line exports, each with its value if that is a literal.
fn read_line(line: &str, known: &BTreeMap<String, String>) -> Result<Vec<(String, Option<String>)>, Unread> {
    let line = line.trim_start();
    if line.is_empty() || line.starts_with('#') {
        return Ok(Vec::new());
    }
    let script = hookcell_shell::parse_with(line, &|name| known.get(name).cloned());
    let is_broken = script.unknown.iter().any(|unknown| unknown.kind == hookcell_shell::UnknownKind::Syntax);
    let has_heredoc = || line.contains("<<") && script.commands.iter().any(|command| !command.redirects.is_empty());
    if is_broken || line.ends_with('\\') || has_heredoc() {
        return Err(Unread::GoesOn);
    }
    let options = match line {
        _ if line.starts_with("export ") => 0,
        // As `export -p` prints it.
        _ if line.starts_with("declare -x ") => 1,
        _ => return Err(Unread::Code),
    };
    let [command] = &script.commands[..] else { return Err(Unread::Code) };
    if !command.redirects.is_empty() {
        return Err(Unread::Code);
    }
    let read_word = |word: &hookcell_shell::Word| {
        let (name, value) = word.text().split_once('=').filter(|(name, _)| is_name(name)).ok_or(Unread::Code)?;
        // Among the unknown is text such as `a[$(b)]`, which the shell runs if it ever reckons with it.
        let is_text = word.literal().is_some() && script.unknown.is_empty() && !value.contains(char::is_control);
        Ok((name.to_owned(), is_text.then(|| value.to_owned())))
    };
    command.args.iter().skip(options).map(read_word).collect()
}

fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| !c.is_ascii_digit()) && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// In one write and on lines of their own, as other hooks share the file.
fn append(target: &Path, lines: &str) -> io::Result<()> {
    let flags = (OFlags::NOFOLLOW | OFlags::NONBLOCK).bits().cast_signed();
    let mut file = File::options().append(true).create(true).mode(0o600).custom_flags(flags).open(target)?;
    file.write_all(format!("\n{lines}").as_bytes())
}
