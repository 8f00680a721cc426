//! Where a git command runs, and whether that repository is still as it is now by then.

use guard_common::{global_options, is_device, is_temporary};
use hookcell_sdk::shell::{Command, GitCommand, Location, Machine, Options, Word};

use super::Git;
use crate::guard::Call;

/// Programs that change no repository, beyond the redirections that are judged apart.
#[rustfmt::skip]
const READERS: &[&str] = &[
    "cd", "pushd", "popd", "pwd", "echo", "printf", "ls", "cat", "head", "tail", "grep", "wc", "diff", "test", "[",
    "true", "false", "sleep", "set", "date", "sort", "uniq", "cut", "tr", "which", "exit",
];

const READING_SUBCOMMANDS: &[&str] = &[
    "status",
    "log",
    "diff",
    "show",
    "rev-parse",
    "rev-list",
    "ls-files",
    "ls-tree",
    "merge-base",
    "grep",
    "cat-file",
];

/// These run a command once, at once, and with the same repository.
const PLAIN_WRAPPERS: &[&str] = &["bash", "sh", "zsh", "timeout", "time", "command", "nice"];

/// What is asked of the repository, which decides the earlier commands that may change the answer.
#[derive(Clone, Copy, PartialEq)]
pub enum Question {
    /// Which files are changed or untracked.
    Files,
    /// What a hard reset takes.
    Reset,
    /// Which commits a branch alone holds, or where `HEAD` is.
    Commits,
    /// The same for named branches, wherever `HEAD` is.
    Branches,
    /// What the stashes hold.
    Stashes,
}

/// What the commands before it may have done to the repository. Each may also have failed, unless `&&` follows it.
#[derive(Clone, Default)]
pub struct Earlier {
    /// The remote's branches may be anywhere.
    pub fetches: bool,
    /// Untracked files may be in the index.
    pub stages: bool,
    /// `HEAD` may be at another commit.
    pub moves_head: bool,
    /// The commits whose `.gitignore` files may be in use.
    pub checks_out: Vec<String>,
    /// A stash that is there now may be in the files.
    pub pops: bool,
    /// What is certainly committed or stashed.
    pub saves: Saved,
}

#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
pub enum Saved {
    #[default]
    Nothing,
    Tracked,
    /// All but ignored files and nested repositories.
    Untracked,
}

/// The folder that git runs in. `None` if that is not known, or an option or a variable may point git elsewhere.
pub fn folder_of(git: &Git<'_>) -> Option<Location> {
    let command = git.call.command;
    let sets_variables =
        std::iter::once(command).chain(git.call.ancestors()).any(|command| !command.assignments.is_empty());
    if command.machine() != Machine::Local || command.is_guess() || sets_variables {
        return None;
    }
    folder_after_options(command, &git.command)
}

fn folder_after_options(command: &Command, git: &GitCommand) -> Option<Location> {
    let mut folder = Location::new(command.directory.as_deref().filter(|path| path.starts_with('/'))?);
    for flag in global_options(command, git)?.flags {
        match (flag.name.as_str(), flag.value) {
            ("C", Some(path)) => folder = folder.join(path.literal()?),
            ("no-pager", _) => {}
            _ => return None,
        }
    }
    Some(folder)
}

impl Earlier {
    /// `None` if an earlier command may change the answer to `question` in a way that is not listed here.
    pub fn of(call: Call<'_>, question: Question) -> Option<Self> {
        let is_outside_repositories = |location: &Location| {
            is_device(location)
                || (call.site().temp_folder_of(location).is_some() && call.disk().repository_of(location) == Some(None))
        };
        let mut changes = call.earlier_files()?.iter().filter(|file| file.access.changes());
        if !may_read_earlier(call)
            || call.command.is_in_loop()
            || !changes.all(|file| file.target.location().is_some_and(is_outside_repositories))
        {
            return None;
        }
        let mut earlier = Self::default();
        let (mut has_added_all, mut has_committed, mut has_stashed) = (false, false, false);
        for (index, command) in call.earlier().iter().enumerate() {
            let name = command.name()?;
            let is_wrapper =
                PLAIN_WRAPPERS.contains(&name) && call.ancestors().any(|outer| std::ptr::eq(outer, command));
            if READERS.contains(&name) || is_wrapper {
                continue;
            }
            let git = GitCommand::of(command, &[])?;
            let args: Vec<&str> = git.args.iter().map(Word::text).collect();
            let has_succeeded = call.follows_success_of(index) && is_in_same_folder(command, call.command);
            match (git.subcommand.literal()?, args.as_slice()) {
                ("add", _) if !Options::parse(&git.args, "force|f").has("force") => {
                    earlier.stages = true;
                    has_added_all |= has_succeeded && matches!(args.as_slice(), ["-A" | "--all"]);
                }
                ("commit", _) if question != Question::Commits => {
                    (earlier.moves_head, has_committed) = (true, true);
                    if has_succeeded {
                        earlier.save(saved_by_commit(&git.args, has_added_all));
                    }
                }
                ("stash", ["list" | "show", ..]) => {}
                ("stash", ["apply", ..]) if question == Question::Stashes => {}
                ("stash", ["pop" | "apply", ..]) if !has_stashed => earlier.pops = true,
                ("stash", _) if question == Question::Stashes => return None,
                ("stash", ["drop" | "clear", ..]) => {}
                ("stash", _) => {
                    let saved = saved_by_stash(&git.args)?;
                    has_stashed = true;
                    earlier.checks_out.push("HEAD".to_owned());
                    if has_succeeded {
                        earlier.save(saved);
                    }
                }
                (subcommand, _) => earlier.follow(subcommand, &git.args, question)?,
            }
        }
        // The branch that gets a commit can be deleted only after a switch.
        let may_lose_commit = question == Question::Branches && has_committed && !earlier.checks_out.is_empty();
        (!may_lose_commit).then_some(earlier)
    }

    fn save(&mut self, saved: Saved) {
        if saved > self.saves {
            self.saves = saved;
            self.stages = false;
        }
    }

    fn follow(&mut self, subcommand: &str, args: &[Word], question: Question) -> Option<()> {
        if READING_SUBCOMMANDS.contains(&subcommand) {
            return (!args.iter().any(|arg| arg.text().starts_with("--output"))).then_some(());
        }
        let args: Vec<&str> = args.iter().map(Word::literal).collect::<Option<_>>()?;
        let args: Vec<&str> = args.into_iter().filter(|arg| !matches!(*arg, "-q" | "--quiet")).collect();
        let is_plain = args.iter().all(|arg| !arg.contains(':') && (!arg.starts_with('-') || *arg == "--all"));
        match (subcommand, args.as_slice()) {
            ("worktree", ["list"]) | ("branch", [] | ["-a" | "-v" | "-vv" | "--show-current"]) => {}
            ("fetch", _) if is_plain && question != Question::Commits => self.fetches = true,
            ("pull" | "merge", _) if is_plain && question == Question::Branches => {}
            ("push", _) if is_plain => {}
            // These are judged themselves, and leave no more to lose than there was. A stash may lose its copy, though.
            ("restore", _) if is_plain && question != Question::Stashes => {}
            ("clean", _)
            | ("reset", ["--hard"] | ["--hard", "HEAD"])
            | ("checkout" | "restore", ["."] | ["--", ..])
                if question != Question::Stashes => {}
            // Changes are carried along, or else it fails.
            ("checkout" | "switch", [target]) if is_plain && question != Question::Commits => {
                self.moves_head = true;
                self.checks_out.push((*target).to_owned());
            }
            _ => return None,
        }
        Some(())
    }
}

/// Whether two runs of git, neither with options of its own, start in the same folder.
pub fn is_in_same_folder(one: &Command, other: &Command) -> bool {
    let has_no_options = |git: &Command| git.args.first().is_some_and(|first| !first.text().starts_with('-'));
    one.directory == other.directory && one.assignments.is_empty() && has_no_options(one) && has_no_options(other)
}

fn saved_by_commit(args: &[Word], has_added_all: bool) -> Saved {
    let options = Options::parse(args, "all|a message|m= quiet|q no-verify|n amend no-edit");
    if options.unsure || !options.operands.is_empty() {
        Saved::Nothing
    } else if has_added_all {
        Saved::Untracked
    } else if options.has("all") {
        Saved::Tracked
    } else {
        Saved::Nothing
    }
}

/// `None` if it does anything but make a stash.
fn saved_by_stash(args: &[Word]) -> Option<Saved> {
    let options = Options::parse(args, "include-untracked|u|all|a message|m= quiet|q");
    let is_whole = match options.operands.as_slice() {
        [] => true,
        [verb, rest @ ..] if verb.text() == "push" => rest.is_empty(),
        [verb, ..] if verb.text() == "save" => true,
        _ => return None,
    };
    Some(match (is_whole && !options.unsure, options.has("include-untracked")) {
        (false, _) => Saved::Nothing,
        (true, false) => Saved::Tracked,
        (true, true) => Saved::Untracked,
    })
}

/// Each git command reads all that come before it, which counts against the line's allowance.
fn may_read_earlier(call: Call<'_>) -> bool {
    let arguments: usize = call.earlier().iter().map(|command| size_of_val(command.args.as_slice())).sum();
    call.may_read(arguments)
}

/// Whether it runs in a temp folder, in a repository that the same line makes.
pub fn is_throw_away(git: &Git<'_>) -> bool {
    let (call, site) = (git.call, git.call.site());
    let Some(folder) = folder_of(git) else {
        return false;
    };
    let makes_it = |command: &Command| {
        let earlier = GitCommand::of(command, &[]).filter(|git| matches!(git.subcommand.text(), "init" | "clone"))?;
        let operands = Options::parse(&earlier.args, "b|initial-branch|branch= depth=").operands;
        let named = operands.get(usize::from(earlier.subcommand.text() == "clone"));
        let start = folder_after_options(command, &earlier)?;
        let root = match named {
            Some(path) => start.join(path.literal()?),
            None if operands.is_empty() => start,
            None => return None,
        };
        let is_new = call.disk().exists(&root.join(".git")) != Some(true);
        (folder.below(&root).is_some() && is_new && site.temp_folder_of(&root).is_some()).then_some(())
    };
    is_temporary(&folder, site) && may_read_earlier(call) && call.earlier().iter().find_map(makes_it).is_some()
}

/// Whether the disk shows that `word` is a file or a folder.
pub fn names_a_path(git: &Git<'_>, word: &Word) -> bool {
    let path = folder_of(git).zip(word.literal()).map(|(folder, name)| folder.join(name));
    path.is_some_and(|path| git.call.disk().exists(&path) == Some(true))
}
