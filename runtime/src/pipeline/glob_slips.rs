//! Tells when the glob of an `if` was written as a regex, as a list of alternatives or as a shell's word.
//!
//! A command line can hold any character, and a hook with a mistake fails. So a sign counts only where no real line
//! would have it: `git reset.*` is a slip, and `cat config.*` is not.

pub enum Slip {
    Alternatives,
    Regex,
    /// A glob is neither expanded nor unquoted, as a shell's word is.
    ShellWord,
}

/// A glob without any of these is sound.
pub const SIGNS: [char; 13] = ['|', '｜', ',', '^', '$', '.', '\\', '(', '{', '[', '/', '"', '\''];

/// Programs whose first argument is a subcommand, and so no file.
const WITH_SUBCOMMANDS: &str = "git gh npm pnpm yarn cargo go pip pip3 uv docker podman kubectl helm terraform aws \
                                gcloud az brew apt apt-get systemctl";
/// Programs that neither feed a pipe nor read one.
const OUTSIDE_PIPES: &str = "rm rmdir mv cp ln mkdir touch chmod chown kill pkill shred truncate cd";
/// Programs that are often fed by one.
const READERS: &str = "sh bash zsh dash fish python python3 node perl ruby php sudo xargs tee grep egrep rg sed awk \
                       jq yq head tail sort uniq wc cut tr cat less more base64 tar gzip gunzip nc ssh curl psql \
                       mysql sqlite3 pbcopy xclip";
/// Programs whose arguments are regexes.
const SEARCHERS: &str = "grep egrep rg sed awk perl find";

fn is_in(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

pub fn in_path(glob: &str) -> Option<Slip> {
    let is_list =
        !glob.contains('{') && [",*", ", *", " *."].iter().any(|joint| glob.starts_with('*') && glob.contains(joint));
    if glob.contains(['|', '｜']) || is_list {
        return Some(Slip::Alternatives);
    }
    let starts_with_variable =
        glob.strip_prefix('$').is_some_and(|name| name.starts_with(|c: char| c == '{' || c.is_ascii_uppercase()));
    if starts_with_variable || is_quoted(glob) {
        return Some(Slip::ShellWord);
    }
    let has_repeat = [r".*\.", ".+", "]+", "(.*)", "(?"].iter().any(|sign| glob.contains(sign));
    (has_repeat || glob.starts_with('^') || glob.ends_with('$')).then_some(Slip::Regex)
}

pub fn in_command(glob: &str) -> Option<Slip> {
    if is_quoted(glob) {
        return Some(Slip::ShellWord);
    }
    // What stands in quotes is an argument.
    let glob = glob.split(['"', '\'']).step_by(2).collect::<Vec<_>>().join("_");
    let stages: Vec<&str> = glob.split('|').collect();
    let is_command = |rest: &str| is_in(WITH_SUBCOMMANDS, program_of(rest)) || is_in(OUTSIDE_PIPES, program_of(rest));
    let is_list = glob.contains('｜') || glob.split("*,").skip(1).any(is_command);
    if is_list || stages.windows(2).any(|pair| are_alternatives(pair[0], pair[1])) {
        return Some(Slip::Alternatives);
    }
    let is_in_slashes = glob.strip_prefix('/').and_then(|rest| rest.strip_suffix('/')).is_some_and(is_command);
    if is_in_slashes || glob.starts_with('^') || glob.starts_with(".*") || glob.starts_with("(?") {
        return Some(Slip::Regex);
    }
    stages.into_iter().find_map(in_stage)
}

fn is_quoted(glob: &str) -> bool {
    ['"', '\''].into_iter().any(|quote| glob.starts_with(quote) && glob[1..].find(quote) == glob.len().checked_sub(2))
}

/// The name that a stage starts with, wildcards aside.
fn program_of(stage: &str) -> &str {
    let start = stage.trim_start_matches([' ', '*', '&']);
    start.split([' ', '*', ':', '.', ')']).next().unwrap_or_default()
}

/// Whether the bar between the two is no pipe.
fn are_alternatives(left: &str, right: &str) -> bool {
    let (feeder, fed) = (program_of(left), program_of(right));
    let is_in_group = left
        .rsplit_once('(')
        .is_some_and(|(before, after)| !before.ends_with(['$', '<']) && !after.contains([')', ' ']));
    if is_in_group {
        return true;
    }
    // `* | grep*`, `curl *|*` and `||`.
    if feeder.is_empty() || fed.is_empty() {
        return false;
    }
    if is_in(OUTSIDE_PIPES, feeder) || is_in(OUTSIDE_PIPES, fed) {
        return true;
    }
    if is_in(READERS, fed) || right.contains(" apply") {
        return false;
    }
    let is_spaced = left.ends_with(' ') && right.starts_with(' ');
    !is_spaced || (is_in(WITH_SUBCOMMANDS, feeder) && is_in(WITH_SUBCOMMANDS, fed))
}

fn in_stage(stage: &str) -> Option<Slip> {
    let program = program_of(stage);
    if is_in(SEARCHERS, program) {
        return None;
    }
    let has_subcommand = is_in(WITH_SUBCOMMANDS, program);
    let is_known =
        has_subcommand || is_in(OUTSIDE_PIPES, program) || matches!(program, "sudo" | "curl" | "wget" | "ssh");
    for (position, word) in stage.split_whitespace().enumerate() {
        let is_option = word.starts_with('-') && !word.contains('=');
        let is_name = position == 0 || (position == 1 && has_subcommand);
        if is_name && word.starts_with('{') && word.contains(',') {
            return Some(Slip::Alternatives);
        }
        // `mkfs.*` and `deploy.*` may be the names of programs.
        let has_no_dot = is_option || (is_name && is_known);
        let has_class = is_name && word.contains('[') && word.contains(']') && word.len() > 2;
        let has_escape = [r"\s", r"\b", r"\w", r"\d", r"\S", ".+", ".*-"].iter().any(|sign| word.contains(sign));
        let is_anchored = word.ends_with('$') && !word.ends_with("*$") && word.len() > 1;
        if (has_no_dot && word.contains(".*")) || word.ends_with(".*$") || has_class || has_escape || is_anchored {
            return Some(Slip::Regex);
        }
    }
    None
}
