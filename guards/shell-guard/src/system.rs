//! Commands that reach beyond the task on this machine: killing by a common name, replacing the crontab, and changing
//! the permissions of a whole home or system.

use guard_common::says;
use hookcell_sdk::shell::{Access, Command, Options, Word};

use crate::finding::{Finding, excerpt};
use crate::guard::Call;
use crate::rules;

/// Names that the user's other programs run under.
#[rustfmt::skip]
const COMMON_NAMES: &[&str] = &[
    "node", "nodejs", "npm", "npx", "pnpm", "yarn", "bun", "deno", "python", "java", "ruby", "php", "dotnet", "bash",
    "sh", "zsh", "fish", "pwsh", "powershell", "cmd", "ssh", "sshd", "tmux", "screen", "git", "docker", "dockerd",
    "postgres", "mysqld", "mongod", "chrome", "google chrome", "chromium", "firefox", "safari", "msedge", "electron",
    "code", "terminal", "iterm", "windowsterminal", "explorer", "excel", "winword", "",
];

const KILL_ADVICE: &str = "Kill the process that you started by its id, or by the port that it listens on.";

pub fn check(call: Call<'_>) -> Option<Finding> {
    call.worst([kills(call), crontab(call), permissions(call)].into_iter().flatten())
}

fn kills(call: Call<'_>) -> Option<Finding> {
    let args = call.command.args.as_slice();
    let is_broad = match call.name.to_ascii_lowercase().as_str() {
        "pkill" | "killall" | "kill" if says(args, &["-0", "-l", "--help", "--version"]) => false,
        "pkill" | "killall" => selects_broadly(args),
        "kill" => (args.len() > 1 && args.last()?.text() == "-1") || is_fed_broadly(call),
        "taskkill" => args.iter().any(|arg| is_common(arg.text())),
        "stop-process" | "spps" if args.iter().any(|arg| is_common(arg.text())) => true,
        // In a pipeline, it follows the command that picks the processes.
        "stop-process" | "spps" => call.earlier().last().is_some_and(|last| {
            let lists = last.name().is_some_and(|name| name.eq_ignore_ascii_case("get-process"));
            lists && (last.args.is_empty() || last.args.iter().any(|arg| is_common(arg.text())))
        }),
        _ => false,
    };
    let harm = "would kill every process of that name, maybe the user's other work and this session";
    is_broad.then(|| Finding::new(rules::PROCESSES_BY_NAME, harm, KILL_ADVICE))
}

/// For the arguments of `pkill`, `killall`, `pgrep` and `pidof`.
fn selects_broadly(args: &[Word]) -> bool {
    // A signal such as `-TERM` is no group of options.
    let is_signal =
        |arg: &&Word| arg.text().len() > 3 && arg.text().bytes().all(|byte| byte == b'-' || byte.is_ascii_uppercase());
    let args: Vec<Word> = args.iter().filter(|arg| !is_signal(arg)).cloned().collect();
    let options =
        Options::parse(&args, "u|U|user|euid|uid= P|parent= F|pidfile= g|pgroup= t|terminal= signal|s= n|newest");
    if options.has_one_of(&["P", "F", "g", "t", "n"]) {
        return false;
    }
    let names_common = |pattern: &Word| pattern.text().split('|').any(is_common);
    options.operands.iter().any(names_common) || (options.operands.is_empty() && options.has("u"))
}

/// `kill $(pgrep node)` and `ps aux | grep node | xargs kill`.
fn is_fed_broadly(call: Call<'_>) -> bool {
    let sources = call.script().sources(call.command);
    let named = |names: &'static [&str]| {
        sources.iter().filter(move |source| source.name().is_some_and(|name| names.contains(&name)))
    };
    let patterns = |grep: &Command| {
        let options = Options::parse(&grep.args, "v|invert-match");
        if options.has("v") { Vec::new() } else { options.operands }
    };
    // Each further `grep` narrows the list.
    let filters: Vec<Word> = named(&["grep", "egrep", "rg"]).flat_map(|grep| patterns(grep)).collect();
    let is_broad = |pattern: &Word| pattern.text().replace(['[', ']'], "").split('|').any(is_common);
    let lists_broadly = named(&["pgrep", "pidof"]).any(|finder| selects_broadly(&finder.args));
    (lists_broadly || (named(&["ps"]).next().is_some() && !filters.is_empty())) && filters.iter().all(is_broad)
}

fn is_common(pattern: &str) -> bool {
    let name = pattern.to_ascii_lowercase();
    let name = name.trim_end_matches(".exe").trim_matches(['^', '$', '*', '(', ')', '.']);
    let is_number = !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
    let name = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    let is_agent = || guard_common::agents::listed(|names| names.programs).any(|agent| agent == name);
    !is_number && (COMMON_NAMES.contains(&name) || is_agent())
}

fn crontab(call: Call<'_>) -> Option<Finding> {
    if call.name != "crontab" {
        return None;
    }
    let options = Options::parse(&call.command.args, "u=");
    let lists = |command: &Command| command.name() == Some("crontab") && says(&command.args, &["-l"]);
    let installs = options.flags.iter().all(|flag| flag.name == "u");
    let replaces = options.has("r") || (installs && !call.earlier().iter().any(lists));
    let advice = "Keep the others, as in `(crontab -l; echo JOB) | crontab -`.";
    replaces.then(|| Finding::new(rules::SYSTEM_CRONTAB, "would remove all the user's scheduled jobs", advice))
}

fn permissions(call: Call<'_>) -> Option<Finding> {
    let site = call.site();
    let trees = call.files().iter().filter(|file| file.access == Access::Adjust && file.is_recursive);
    let tree = trees.filter_map(|file| file.target.location()).find(|location| {
        let is_system = location.names().len() <= 1
            && site.in_project(location).is_none()
            && site.temp_folder_of(location).is_none();
        is_system || site.home().is_some_and(|home| location.may_hold(home))
    })?;
    let harm = format!("would change the permissions of all in {}, which cannot be undone", excerpt(&tree.to_string()));
    Some(Finding::new(rules::SYSTEM_PERMISSIONS, harm, "Change only the files concerned."))
}
