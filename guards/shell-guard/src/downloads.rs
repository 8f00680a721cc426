//! Code that comes from the network and runs unread.

use std::ops::Range;

use guard_common::first_text;
use hookcell_sdk::shell::{Code, Command, Machine, Options, Stdin, Word};

use crate::finding::Finding;
use crate::guard::Call;
use crate::rules;
use crate::unseen;

const DOWNLOADERS: &[&str] =
    &["curl", "wget", "wget2", "fetch", "http", "https", "xh", "aria2c", "lynx", "nc", "ncat", "netcat", "socat"];

const VERIFIERS: &[&str] = &["sha256sum", "sha512sum", "shasum", "b2sum", "gpg", "gpgv", "cosign", "minisign"];

/// The functions that download in inline code.
const FETCHES: &[&str] = &["urlopen", "requests.get", "httpx.get", "fetch", "URI.open"];

const ADVICE: &str = "Save it to a file, read it, and run that file in a later command.";

pub fn check(call: Call<'_>) -> Option<Finding> {
    let is_code_downloaded = match call.command.code() {
        Some(Code::Text(words)) => words.iter().any(|word| is_downloaded(call, word)),
        Some(Code::Output(word)) => is_downloaded(call, word),
        Some(Code::Input) => reads_download(call),
        None => false,
    };
    if is_code_downloaded || is_downloaded(call, &call.command.program) || evaluates_download(call) {
        let harm = "would run code from the network that nobody has read, with all the user's rights";
        return Some(Finding::new(rules::DOWNLOAD_PIPED, harm, ADVICE));
    }
    let harm = "runs a file that the same line downloads, before anyone has read it";
    runs_saved_download(call).then(|| Finding::new(rules::DOWNLOAD_SAVED, harm, ADVICE))
}

fn reads_download(call: Call<'_>) -> bool {
    match &call.command.stdin {
        Stdin::Pipe(stage) => prints_download(call, stage.clone()),
        Stdin::Text(word) | Stdin::File(word) => is_downloaded(call, word),
        Stdin::Inherited | Stdin::Unknown => false,
    }
}

fn is_downloaded(call: Call<'_>, word: &Word) -> bool {
    prints_download(call, word.commands())
}

fn prints_download(call: Call<'_>, commands: Range<usize>) -> bool {
    unseen::producers(call.script(), commands).any(downloads)
}

/// What a container downloads for itself is its own business.
fn downloads(command: &Command) -> bool {
    command.machine() != Machine::Container && is_one_of(command, DOWNLOADERS)
}

fn is_one_of(command: &Command, programs: &[&str]) -> bool {
    command.name().is_some_and(|name| programs.contains(&name))
}

/// Inline code that calls `exec` or `eval`, and that downloads or is piped a download.
fn evaluates_download(call: Call<'_>) -> bool {
    let calls = || call.command.inline_calls();
    let evaluates = calls().any(|inline| matches!(inline.name, "exec" | "eval") && inline.rest.starts_with(['(', ' ']));
    let fetches = || call.command.machine() != Machine::Container && calls().any(|inline| inline.is_one_of(FETCHES));
    evaluates && (fetches() || reads_download(call))
}

/// Whether it runs a file that the same line downloads, and does not check against a digest or a signature.
fn runs_saved_download(call: Call<'_>) -> bool {
    let command = call.command;
    let script = match (command.script(), command.code(), &command.stdin) {
        (Some(file), ..) | (None, Some(Code::Input), Stdin::File(file)) => file,
        _ => return false,
    };
    let only_checks_syntax = call.name.ends_with("sh") && first_text(&command.args) == "-n";
    if only_checks_syntax {
        return false;
    }
    let since_last_check = call.earlier().iter().rev().take_while(|earlier| !is_one_of(earlier, VERIFIERS));
    since_last_check
        .filter(|earlier| downloads(earlier))
        .any(|download| call.may_read(size_of_val(download.args.as_slice())) && saves(download, last_name(script)))
}

fn saves(download: &Command, file: &str) -> bool {
    let is_file = |word: &Word| last_name(word) == file;
    if download.written_paths().into_iter().any(is_file) {
        return true;
    }
    let keeps_name_of_url = download.name() != Some("curl") || Options::parse(&download.args, "O|remote-name").has("O");
    keeps_name_of_url && download.args.iter().any(is_file)
}

fn last_name(path: &Word) -> &str {
    path.text().rsplit('/').next().unwrap_or_default()
}
