//! Stops `git add`, `git update-index` and `git commit` from taking a secret file that holds a secret.

use guard_common::{Concern, fits, global_options, is_glob, name_of, says};
use hookcell_sdk::shell::{Command, Effects, GitCommand, Location, Machine, Options, Target, Word};

use super::disk::Found;
use super::{Judge, Use, kinds};

pub const STAGING: &[&str] = &["add", "stage", "update-index", "commit"];

const ADD: &str = "n|dry-run A|all u|update f|force pathspec-from-file= chmod=";
/// With `marks`, it leaves the files' contents out of the index.
const UPDATE_INDEX: &str = "add stdin chmod= cacheinfo= index-version= g|again \
    marks|assume-unchanged|no-assume-unchanged|skip-worktree|no-skip-worktree|force-remove";
const COMMIT: &str = "n|dry-run a|all m|message= F|file= C|reuse-message= c= t= author= date= fixup= squash= trailer= \
    S|gpg-sign=? u=?";

pub fn concerns(index: usize, effects: &Effects, judge: &Judge<'_>) -> Vec<Concern> {
    let command = &effects.script.commands[index];
    let git = running(command, STAGING);
    let Some(git) = git.filter(|_| command.machine() == Machine::Local) else { return Vec::new() };
    let starts = effects.locator().locate(index, &Word::new(&start_of(command, &git)));
    let mut concerns = Vec::new();
    for folder in starts.iter().filter_map(Target::location) {
        let repository = Repository { folder, judge };
        concerns.extend(match git.subcommand.text() {
            "commit" => repository.commit(&git.args, &effects.script.commands[..index]),
            "update-index" => repository.update_index(&git.args, command.hidden_args),
            _ => repository.add(&git.args, command.hidden_args),
        });
    }
    concerns
}

/// The run of git that `command` is, if it has one of these subcommands. Most need no parse.
pub fn running(command: &Command, subcommands: &[&str]) -> Option<GitCommand> {
    if !says(&command.args, subcommands) {
        return None;
    }
    GitCommand::of(command, &[]).filter(|git| subcommands.contains(&git.subcommand.text()))
}

/// Where git starts, from the folder of the command. As with `cd`, a folder that is not known may be the same one.
pub fn start_of(command: &Command, git: &GitCommand) -> String {
    let options = global_options(command, git).unwrap_or_default();
    options.values("C").filter_map(Word::literal).fold(".".to_owned(), |start, folder| {
        if folder.starts_with('/') { folder.to_owned() } else { format!("{start}/{folder}") }
    })
}

/// What a pathspec such as `:!.env` leaves out.
pub fn excluded_by(pathspec: &str) -> Option<&str> {
    [":!", ":^", ":(exclude)"].iter().find_map(|magic| pathspec.strip_prefix(magic))
}

/// A path that is not known in advance may be any.
fn pathspecs(operands: &[Word]) -> Vec<&str> {
    operands.iter().map(|word| word.pattern().unwrap_or(".")).collect()
}

/// Which of the files at its paths a command stages.
#[derive(Clone, Copy, PartialEq)]
enum Takes {
    Tracked,
    NotIgnored,
    All,
}

struct Repository<'a> {
    folder: &'a Location,
    judge: &'a Judge<'a>,
}

impl Repository<'_> {
    fn add(&self, args: &[Word], has_hidden_args: bool) -> Vec<Concern> {
        let options = Options::parse(args, ADD);
        let mut paths = pathspecs(&options.operands);
        if has_hidden_args || options.has("pathspec-from-file") || (paths.is_empty() && options.has_any("A u")) {
            paths.push(":/");
        }
        match (options.has("u"), options.has("f")) {
            _ if options.has("n") => Vec::new(),
            (true, _) => self.stage(&paths, Takes::Tracked),
            (_, true) => self.stage(&paths, Takes::All),
            _ => self.stage(&paths, Takes::NotIgnored),
        }
    }

    /// It heeds no `.gitignore`.
    fn update_index(&self, args: &[Word], has_hidden_args: bool) -> Vec<Concern> {
        let options = Options::parse(args, UPDATE_INDEX);
        if options.has("marks") {
            return Vec::new();
        }
        let mut paths = pathspecs(&options.operands);
        if has_hidden_args || options.has_any("stdin g") {
            paths.push(":/");
        }
        self.stage(&paths, if options.has("add") { Takes::All } else { Takes::Tracked })
    }

    fn stage(&self, paths: &[&str], takes: Takes) -> Vec<Concern> {
        if paths.iter().all(|path| self.is_plain_file(path)) {
            return Vec::new();
        }
        let judge = self.judge;
        let is_forced = takes == Takes::All;
        let listing: &[&str] = match takes {
            Takes::Tracked => &["ls-files", "--modified"],
            Takes::NotIgnored => &["ls-files", "--modified", "--others", "--exclude-standard"],
            Takes::All => &["ls-files", "--modified", "--others"],
        };
        let Some(mut files) = self.secret_files(listing, paths) else { return self.without_git(paths, is_forced) };
        files.retain(|file| is_forced || !judge.earlier.ignores(file) || self.is_tracked(file));
        let is_taken = |file: &&Location| {
            let is_new_and_taken = || is_forced || (takes == Takes::NotIgnored && !judge.is_ignored(file));
            self.covers(paths, file) && !judge.is_folder(file) && (is_new_and_taken() || self.is_tracked(file))
        };
        files.extend(judge.earlier.written().filter(is_taken).cloned());
        self.of_files_on_disk(&files)
    }

    fn commit(&self, args: &[Word], earlier: &[Command]) -> Vec<Concern> {
        let (judge, options) = (self.judge, Options::parse(args, COMMIT));
        // `-n` skips the hooks here.
        if says(args, &["--dry-run"]) {
            return Vec::new();
        }
        let staged = self
            .staged_files()
            // Before the first commit, all in the index is staged.
            .or_else(|| self.secret_files(&["ls-files"], &[":/"]));
        let Some(mut staged) = staged else {
            let is_new = earlier.iter().any(|command| running(command, &["init"]).is_some());
            return if is_new { Vec::new() } else { self.without_git(&[":/"], false) };
        };
        let mut changed = Vec::new();
        if options.has("a") || !options.operands.is_empty() {
            let paths = if options.has("a") { vec![":/"] } else { pathspecs(&options.operands) };
            let Some(modified) = self.secret_files(&["ls-files", "--modified"], &paths) else {
                return self.without_git(&paths, false);
            };
            let written = judge.earlier.written().filter(|file| self.covers(&paths, file) && self.is_tracked(file));
            changed.extend(modified.into_iter().chain(written.cloned()));
        }
        staged.retain(|file| !earlier.iter().any(|command| self.unstages(command, file)));
        let holds_secret = |file: &&Location| {
            let text = judge.look.git(&file.join(".."), &["cat-file", "blob", &format!(":./{}", name_of(file))]);
            text.is_none_or(|text| !judge.secrets_in(file, &text).is_empty())
        };
        let of_staged = staged.iter().filter(holds_secret).filter_map(|file| judge.about(Use::Commit, file));
        of_staged.chain(self.of_files_on_disk(&changed)).collect()
    }

    /// `diff-index` spells its paths from the top, so the way there is asked only if one of them is of interest.
    fn staged_files(&self) -> Option<Vec<Location>> {
        let git = |args: &[&str]| self.judge.look.git(self.folder, args);
        let listed = git(&["diff-index", "-z", "--cached", "--name-only", "--diff-filter=d", "HEAD", "--"])?;
        if self.secret_files_in(&listed, self.folder).is_empty() {
            return Some(Vec::new());
        }
        let top = self.folder.join(git(&["rev-parse", "--show-cdup"])?.trim_end());
        Some(self.secret_files_in(&listed, &top))
    }

    fn secret_files(&self, listing: &[&str], paths: &[&str]) -> Option<Vec<Location>> {
        let listed = self.judge.look.git(self.folder, &[listing, &["-z", "--"], paths].concat())?;
        Some(self.secret_files_in(&listed, self.folder))
    }

    fn secret_files_in(&self, listed: &str, start: &Location) -> Vec<Location> {
        let files = listed.split_terminator('\0').map(|path| start.join(path));
        files.filter(|file| self.judge.kind_of(file).is_some()).collect()
    }

    fn of_files_on_disk(&self, files: &[Location]) -> Vec<Concern> {
        let judge = self.judge;
        // A file that git lists and the disk lacks is being deleted.
        let is_there = |file: &Location| judge.earlier.is_written(file) || !judge.is_missing(file);
        let held = files.iter().filter(|file| is_there(file) && judge.may_hold_secret(file));
        held.filter_map(|file| judge.about(Use::Commit, file)).collect()
    }

    /// Git cannot say what it would take, as before a `git init` in the same line. So the disk alone must do.
    fn without_git(&self, paths: &[&str], is_forced: bool) -> Vec<Concern> {
        let judge = self.judge;
        let mut found = Found::default();
        if judge.look.has_files() {
            judge.walk(self.folder, &mut found);
        }
        found
            .files
            .extend(paths.iter().map(|path| self.folder.join(path)).filter(|file| judge.kind_of(file).is_some()));
        let ignore_file = judge.read(&self.folder.join(".gitignore")).unwrap_or_default();
        found.files.retain(|file| {
            let is_listed = |pattern| kinds::is_in_pattern(pattern, file.below(self.folder).unwrap_or_default());
            let is_ignored = judge.earlier.ignores(file) || ignore_file.lines().any(is_listed);
            self.covers(paths, file) && (is_forced || !is_ignored)
        });
        let mut concerns = self.of_files_on_disk(&found.files);
        if found.is_partial {
            concerns.push(Concern::unsure(
                crate::FILE_COMMIT,
                "Cannot tell whether this would put a secret file into git. Name the files to add.",
            ));
        }
        concerns.into_iter().map(Concern::doubted).collect()
    }

    /// Source code needs no look, and any other file needs no git.
    fn is_plain_file(&self, pathspec: &str) -> bool {
        let path = self.folder.join(pathspec);
        let is_named = !pathspec.starts_with(':') && !is_glob(pathspec) && self.judge.kind_of(&path).is_none();
        is_named && (kinds::is_source(&path) || self.judge.is_file(&path))
    }

    fn covers(&self, pathspecs: &[&str], file: &Location) -> bool {
        let holds = |pathspec: &str| self.folder.join(pathspec).may_hold(file) || fits(pathspec, &file.absolute());
        let is_in_tree = || file.below(self.folder).is_some() || self.judge.site.in_project(file).is_some();
        pathspecs.iter().any(|path| if *path == ":/" { is_in_tree() } else { holds(path) })
            && !pathspecs.iter().filter_map(|path| excluded_by(path)).any(holds)
    }

    fn is_tracked(&self, file: &Location) -> bool {
        self.judge.ask_git(file, &["ls-files"]).is_none_or(|listed| !listed.is_empty())
    }

    fn unstages(&self, command: &Command, file: &Location) -> bool {
        let Some(git) = GitCommand::of(command, &[]) else { return false };
        let options = Options::parse(&git.args, "S|staged");
        let mut paths = pathspecs(&options.operands);
        paths.retain(|path| *path != "HEAD");
        match git.subcommand.text() {
            "reset" if paths.is_empty() => !options.has("soft"),
            "reset" | "rm" => self.covers(&paths, file),
            "restore" => options.has("S") && self.covers(&paths, file),
            _ => false,
        }
    }
}
