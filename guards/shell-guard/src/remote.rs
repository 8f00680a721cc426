//! Deletes on other machines that no table describes: through an HTTP API, or by `rsync --delete`.

use guard_common::first_text;
use hookcell_sdk::shell::Word;

use crate::finding::Finding;
use crate::guard::Call;
use crate::rules;

const LOCAL_HOSTS: &[&str] = &["localhost", "127.0.0.1", "0.0.0.0", "[::1]", "host.docker.internal"];

pub fn check(call: Call<'_>) -> Option<Finding> {
    let args = call.command.args.as_slice();
    match call.name {
        "rsync" => mirrors(args).then(|| {
            let harm = "would delete whatever the remote folder holds that the source lacks";
            Finding::new(rules::DELETE_MIRROR, harm, "Run it with `--dry-run` first, or without `--delete`.")
        }),
        "curl" | "wget" | "http" | "https" | "xh" | "Invoke-RestMethod" | "Invoke-WebRequest" => {
            (args.iter().any(is_remote_url) && deletes(args)).then(deletes_through_api)
        }
        "gh" | "glab" if first_text(args) == "api" => deletes(args).then(deletes_through_api),
        _ => None,
    }
}

fn deletes_through_api() -> Finding {
    Finding::new(
        rules::HOSTING_API,
        "would delete something through a service's API",
        "Show the user what it would remove.",
    )
}

fn mirrors<'a>(args: &'a [Word]) -> bool {
    let texts = || args.iter().map(Word::text);
    // The value of `-e` may be attached.
    let letters = |text: &'a str| text.strip_prefix('-')?.split(['e', '-']).next();
    let is_dry_run = |text| text == "--dry-run" || letters(text).is_some_and(|letters| letters.contains('n'));
    let is_remote =
        |text: &str| !text.starts_with(['-', '$']) && text.split('/').next().is_some_and(|host| host.contains(':'));
    // The first operand is a source.
    let has_remote_destination = texts().filter(|text| !text.starts_with('-')).skip(1).any(is_remote);
    texts().any(|text| text == "--del" || text.starts_with("--delete"))
        && has_remote_destination
        && !texts().any(is_dry_run)
}

/// An address in a variable counts as remote.
fn is_remote_url(word: &Word) -> bool {
    match word.text().split_once("://") {
        Some((_, rest)) => {
            !LOCAL_HOSTS.iter().any(|host| rest.strip_prefix(host).is_some_and(|rest| !rest.starts_with('.')))
        }
        None => word.text().starts_with('$') && word.text().contains('/'),
    }
}

/// By its method, or by the name of a GraphQL mutation.
fn deletes(args: &[Word]) -> bool {
    args.iter().map(Word::text).any(|text| {
        let is_option = text.starts_with('-');
        let method = text.rsplit_once(['X', '=']).filter(|_| is_option).map_or(text, |(_, value)| value);
        let mutation = text.split_once("mutation").and_then(|(_, rest)| rest.split_once('{')?.1.split_once('('));
        let removes = mutation.is_some_and(|(name, _)| name.to_ascii_lowercase().contains("delete"));
        method.eq_ignore_ascii_case("delete") || removes || text.contains("/_delete_by_query")
    })
}
