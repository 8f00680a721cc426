//! The keys of a handler and of a policy. Reading, the hints in messages and the JSON Schema all come from this one list.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroU32;
use std::str::FromStr;
use std::time::Duration;

use jsonc_parser::ast;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::capabilities::{CapabilityKeys, Deniable};
use super::central::Entry;
use super::hosted::grants::PolicyEntries;
use crate::agents::Agent;
use crate::base::{Digest, text};
use crate::model::jsonc::{self, NegativeZero};
use crate::model::{Diagnostic, Location, Mode, OnFailure, Without};

/// A key whose value has the wrong form.
pub struct BadValue {
    pub cause: serde_json::Error,
    pub example: &'static str,
}

impl BadValue {
    pub fn at(&self, location: &Location, key: &str) -> Diagnostic {
        let message = format!("bad \"{key}\": {}", text::excerpt(&self.cause.to_string()));
        location.error(message, format!("write it like \"{key}\": {}", self.example))
    }
}

pub fn appears_twice(key: &str, location: &Location) -> Diagnostic {
    location.error(format!("\"{}\" appears twice", text::excerpt(key)), "keep one")
}

/// What a key can hold. `null` stands for a key that is left out.
trait KeyValue: Sized {
    fn read(value: &ast::Value<'_>) -> serde_json::Result<Option<Self>>;
}

impl<T: DeserializeOwned> KeyValue for T {
    fn read(value: &ast::Value<'_>) -> serde_json::Result<Option<Self>> {
        serde_json::from_value(value.clone().into())
    }
}

/// A handler's `config`, as the JSON text that its hook gets.
#[derive(Debug)]
pub struct Config(pub String);

impl KeyValue for Config {
    fn read(value: &ast::Value<'_>) -> serde_json::Result<Option<Self>> {
        let is_null = value.as_null_keyword().is_some();
        Ok((!is_null).then(|| Self(jsonc::to_text(value, NegativeZero::Unsigned))))
    }
}

/// Declares a set of optional keys that are read one at a time, so that an error has a position.
macro_rules! keys {
    ($(#[$doc:meta])* $name:ident {
        $($(#[$about:meta])* $key:literal => $field:ident: $type:ty = $example:literal,)*
    }) => {
        $(#[$doc])*
        #[derive(Debug, Default)]
        #[derive(schemars::JsonSchema)]
        pub struct $name {$(
            $(#[$about])*
            #[schemars(rename = $key)]
            pub $field: Option<$type>,
        )*}

        impl $name {
            pub const NAMES: &[&str] = &[$($key),*];

            /// Takes the value if the key is one of [`Self::NAMES`].
            pub fn set(&mut self, key: &str, value: &ast::Value<'_>) -> Result<(), BadValue> {
                match key {
                    $($key => self.$field = KeyValue::read(value).map_err(|cause| BadValue { cause, example: $example })?,)*
                    _ => {}
                }
                Ok(())
            }
        }
    };
}

keys! {
    /// What every handler takes.
    CommonKeys {
        /// Shown in messages and in the log. By default, the file name of the script or module.
        "name" => name: String = r#""my-guard""#,
        /// Seconds that the hook may run. Fractions work.
        "timeout" => timeout: Seconds = "30",
        /// `Tool` or `Tool(glob)`, tested on the path or on each part of a shell command.
        "if" => condition: String = r#""Bash(git push*)""#,
        /// Whether a crash, a timeout or an unreadable answer blocks a gate.
        "onFailure" => on_failure: OnFailure = r#""block""#,
        /// Run without holding up the event. The answer is only logged.
        "async" => background: bool = "true",
        /// Start together with the neighbouring hooks that say so too, on the same input.
        "parallel" => parallel: bool = "true",
        /// The agent that the hook was written for. It runs for no other, and as that agent would run it.
        #[schemars(with = "Option<String>")]
        "agent" => agent: AgentName = r#""<a name that `hookcell install` takes>""#,
        /// `monitor` runs and logs the hook without letting it change the outcome.
        "mode" => mode: Mode = r#""monitor""#,
    }
}

keys! {
    /// A shell command. Without `capabilities`, it has all of the user's power.
    CommandKeys {
        /// Run by `bash -c` in the project root; with `args`, the program to run without a shell.
        "command" => command: String = r#""./check.sh""#,
        /// Arguments for the program. Only the project variables are expanded.
        "args" => args: Vec<String> = r#"["--strict"]"#,
        /// Variables to add to the inherited environment.
        "env" => env: BTreeMap<String, String> = r#"{"LEVEL": "2"}"#,
        /// Confines the command, and all that it starts, to these grants. `{}` grants nothing.
        "capabilities" => capabilities: CapabilityKeys = r#"{"read": ["."]}"#,
        /// What a confined command is known to do without. Such a refusal is only logged. It grants nothing.
        "without" => without: Without = r#"["@secrets", "$DEBUG"]"#,
    }
}

keys! {
    /// A WebAssembly component in a sandbox.
    WasmKeys {
        /// The component's file: from the project root in project settings, else from this file's folder.
        "module" => module: String = r#""hooks/scan.wasm""#,
        /// The SHA-256 digest that the file must have.
        #[schemars(with = "Option<String>")]
        "sha256" => sha256: Digest = r#""<what sha256sum prints>""#,
        /// Passed to the hook as it is.
        #[schemars(with = "Option<Value>")]
        "config" => config: Config = "{}",
        /// What the hook may touch. By default, nothing.
        "capabilities" => capabilities: CapabilityKeys = r#"{"read": ["."]}"#,
        /// The most memory that the hook may use, in MiB. By default, 256.
        "memoryMb" => memory_mb: NonZeroU32 = "256",
    }
}

keys! {
    /// A guard that is compiled into hookcell. Its `name` says which.
    BuiltinKeys {
        /// The guard's config, such as its `rules`.
        #[schemars(with = "Option<Value>")]
        "config" => config: Config = "{}",
    }
}

keys! {
    /// An entry of `packages`, as `hookcell add` writes it.
    PackageKeys {
        /// An https, ssh or file URL, or a folder.
        "source" => source: String = r#""https://example.com/acme/hooks.git""#,
        /// The package's folder in the source.
        "path" => path: String = r#""plugins/tally""#,
        /// The branch, tag or commit that `hookcell update` follows. By default, the source's own.
        "ref" => reference: String = r#""main""#,
        /// The commit from which the pinned files are fetched.
        "commit" => commit: String = r#""<the whole id>""#,
        /// The digest of its files' paths, contents and executable bits.
        #[schemars(with = "Option<String>")]
        "sha256" => sha256: Digest = r#""<what `hookcell inspect` prints>""#,
        /// The marketplace that lists it from another repository. `hookcell update` takes the version that is listed there.
        "marketplace" => marketplace: String = r#""https://example.com/acme/market.git#main""#,
        /// Its name in that marketplace.
        "plugin" => plugin: String = r#""tally""#,
        /// What all of its hooks may touch. By default, they read the project, `@git` and `@transcript`.
        "capabilities" => capabilities: CapabilityKeys = r#"{"read": ["."]}"#,
        /// What all of its scripts are known to do without.
        "without" => without: Without = r#"["@secrets", "$DEBUG"]"#,
        /// What single hooks do without besides, by their names.
        "hooks" => hooks: BTreeMap<String, MemberKeys> = r#"{"audit.py": {"without": ["@secrets"]}}"#,
        /// Its scripts run with no sandbox. It does not count in a project's settings.
        "unconfined" => unconfined: bool = "true",
    }
}

/// What a package's entry says of one of its hooks.
#[derive(Debug, Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MemberKeys {
    pub without: Without,
}

keys! {
    /// What a policy holds beside its `hooks`.
    PolicyKeys {
        /// No command runs unconfined but this policy's own.
        "requireSandbox" => require_sandbox: bool = "true",
        /// Commands without `capabilities` are confined to reading the project, `@git` and `@transcript`, but this policy's own.
        "confineCommands" => confine_commands: bool = "true",
        /// If present, only components with these SHA-256 digests run, and this policy's own.
        #[schemars(with = "Option<Vec<String>>")]
        "allowedDigests" => allowed: BTreeSet<Digest> = r#"["<what sha256sum prints>"]"#,
        /// Components, and the plugins, packages and states of projects that `approved` would know by these digests, never run.
        #[schemars(with = "Option<Vec<String>>")]
        "revokedDigests" => revoked: BTreeSet<Digest> = r#"["<what sha256sum prints>"]"#,
        /// The plugins, packages and states of projects that run for everyone, by digest.
        #[schemars(with = "Option<BTreeMap<String, Entry>>")]
        "approved" => approved: BTreeMap<Digest, Entry> = r#"{"<digest>": {"name": "tally@market"}}"#,
        /// No hook runs but those that are `approved`, this policy's own and the built-in guards.
        "requireApproval" => require_approval: bool = "true",
        /// Capabilities that no hook gets but this policy's own.
        "deniedCapabilities" => denied: Vec<Deniable> = r#"["approve", "rewrite"]"#,
        /// Hosted hooks that run with no sandbox: by agent, then by file or plugin, then by command or `*`.
        "hosted" => hosted: PolicyEntries = r#"{"AGENT": {"memory@market": {"*": {"unconfined": true}}}}"#,
        /// `hookcell allow` may let a call past this policy's own hooks.
        "allowExceptions" => allow_exceptions: bool = "true",
        /// What the log keeps, whatever the user's settings say.
        "audit" => audit: AuditKeys = r#"{"record": true}"#,
    }
}

/// The name of an agent that has a dialect.
#[derive(Debug, Clone, Copy)]
pub struct AgentName(pub &'static str);

impl<'de> Deserialize<'de> for AgentName {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Agent::named(&String::deserialize(deserializer)?) {
            Some(agent) => Ok(Self(agent.name)),
            None => Err(serde::de::Error::custom("hookcell knows no agent of that name")),
        }
    }
}

/// A number of seconds above zero.
#[derive(Debug, Clone, Copy, Deserialize, schemars::JsonSchema)]
#[serde(try_from = "f64")]
#[schemars(extend("exclusiveMinimum" = 0))]
pub struct Seconds(pub Duration);

#[derive(Debug, thiserror::Error)]
#[error("expected a number of seconds above 0")]
pub struct NotSeconds;

impl TryFrom<f64> for Seconds {
    type Error = NotSeconds;

    fn try_from(seconds: f64) -> Result<Self, Self::Error> {
        /// As good as for ever, and safe to add to an instant.
        const TEN_YEARS: f64 = 3.2e8;
        if seconds > 0.0 { Ok(Self(Duration::from_secs_f64(seconds.min(TEN_YEARS)))) } else { Err(NotSeconds) }
    }
}

impl FromStr for Seconds {
    type Err = NotSeconds;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.parse().unwrap_or(f64::NAN).try_into()
    }
}

/// What the log keeps.
#[derive(Debug, Clone, Default, Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct AuditKeys {
    /// Also keep events, reasons and hook output, which can hold secrets. `hookcell replay` needs them.
    pub record: Option<bool>,
    /// Also send each record, without recorded text, to the system's log.
    pub syslog: Option<bool>,
    /// The size, in MiB, past which the oldest records are deleted. By default, 256.
    pub max_mb: Option<std::num::NonZeroU32>,
}
