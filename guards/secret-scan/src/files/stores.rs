//! The commands that print a secret from a credential store.

use guard_common::{fits, says};
use hookcell_sdk::shell::Command;

/// With one of these, the secret goes elsewhere or is left out.
const DIVERTING: &[&str] = &["--help", "--clip", "--in-place", "--out-file"];

pub fn prints_secret(command: &Command, name: &str) -> bool {
    let is_given = |choices: &str| command.args.iter().any(|arg| choices.split('|').any(|glob| fits(glob, arg.text())));
    forms_of(name).iter().any(|form| form.split(' ').all(is_given))
        && !says(&command.args, DIVERTING)
        && !(name == "pass" && is_given("-c|ls|insert|rm|mv|edit"))
}

/// Each form lists words that must all be given. `|` parts the globs for one word.
fn forms_of(name: &str) -> &'static [&'static str] {
    match name {
        "security" => &["find-generic-password|find-internet-password -w|-g|-gw|-wa|-ga|-ws|-gs", "dump-keychain -d"],
        "secret-tool" => &["lookup|search"],
        "kwallet-query" => &["-r|--read-password"],
        "keyring" => &["get"],
        "pass" => &["show|*/*"],
        "gopass" => &["show|cat"],
        "op" => &["read", "item get --reveal"],
        "bw" => &["get password|item|notes|totp"],
        "lpass" => &["show"],
        "gpg" => &["--export-secret-*"],
        "sops" => &["-d|--decrypt|decrypt"],
        "vault" => &["read|get", "print token"],
        "doppler" => &["secrets get|download"],
        "git" => &["credential* fill|get"],
        "gh" => &["auth token|-t|--show-token"],
        "glab" => &["auth -t|--show-token"],
        "heroku" => &["auth:token"],
        "fly" | "flyctl" => &["auth token"],
        "aws" => &[
            "get-secret-value|--with-decryption|export-credentials|get-login-password|get-session-token",
            "configure get *secret_access_key|*session_token",
        ],
        "gcloud" => &["auth print-*", "secrets access"],
        "az" => &["get-access-token", "keyvault secret show"],
        "kubectl" => &[
            "get secret|secrets|secret/* yaml|json*|-oyaml|-ojson*|-o=yaml|-o=json*|--output=yaml|--output=json*",
            "config view --raw",
        ],
        _ if name.starts_with("docker-credential-") => &["get"],
        _ => &[],
    }
}
