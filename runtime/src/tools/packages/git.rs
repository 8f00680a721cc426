//! One commit of a repository, fetched with the user's own git and settings, and never checked out.
//!
//! Blobs are read as they are stored, so no setting, attribute or filter changes a byte.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use super::listing::{Item, Kind, LONGEST_PATH, Listing};
use super::{PackageError, Result, cannot, source};
use crate::base::limits::{MIB, Size};
use crate::base::text;
use crate::os::Caller;
use crate::os::spawn::Program;

const MOST_RECEIVED: usize = 256 * MIB;
/// Time enough to type a password, too.
const LONGEST_FETCH: Duration = Duration::from_secs(600);

/// Each would point git at another repository, or at parts of one.
#[rustfmt::skip]
const REPOSITORY_VARIABLES: [&str; 15] = [
    "GIT_DIR", "GIT_WORK_TREE", "GIT_IMPLICIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH", "GIT_GRAFT_FILE", "GIT_SHALLOW_FILE", "GIT_NAMESPACE",
    "GIT_REPLACE_REF_BASE", "GIT_PREFIX", "GIT_CONFIG", "GIT_TEMPLATE_DIR",
];
/// No program runs but those that fetch, nothing goes on in the background, and a large blob is not held in memory.
#[rustfmt::skip]
const SETTINGS: [&str; 7] = [
    "core.hooksPath=/dev/null", "core.fsmonitor=false", "gc.auto=0", "maintenance.auto=false", "fetch.unpackLimit=1",
    "core.bigFileThreshold=8m", "core.ignoreCase=false",
];

pub struct Repository {
    /// Its git folder.
    folder: PathBuf,
    caller: Caller,
}

/// A git that is being read. It ends when this is dropped.
struct Running {
    child: Child,
    output: BufReader<ChildStdout>,
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[expect(clippy::needless_pass_by_value, reason = "it is passed to `map_err`")]
fn broken(cause: io::Error) -> PackageError {
    PackageError::Git(cause.to_string())
}

impl Repository {
    pub fn at(folder: PathBuf, caller: &Caller) -> Self {
        Self { folder, caller: caller.clone() }
    }

    fn git(&self, args: &[&str]) -> Result<Command> {
        // A relative folder on the `PATH` must not make a source's own file the program.
        let mut program = Program::new("git", args, Path::new("/"));
        program
            .set_all(self.caller.variables().filter(|(name, _)| !REPOSITORY_VARIABLES.iter().any(|own| name == own)));
        let mut command = Command::new(program.file().map_err(PackageError::NoGit)?);
        command.current_dir("/").env_clear().envs(&program.variables).stdin(Stdio::null()).stderr(Stdio::null());
        command.envs([("GIT_ALLOW_PROTOCOL", "https:ssh:file"), ("GIT_NO_REPLACE_OBJECTS", "1")]);
        command.arg("--git-dir").arg(&self.folder).args(SETTINGS.iter().flat_map(|setting| ["-c", setting]));
        command.args(&program.args);
        Ok(command)
    }

    fn start(command: &mut Command) -> Result<Running> {
        let mut child = command.stdout(Stdio::piped()).spawn().map_err(PackageError::NoGit)?;
        let output = BufReader::new(child.stdout.take().expect("it was asked for"));
        Ok(Running { child, output })
    }

    /// The id of what this revision names, if there is such a thing.
    fn resolve(&self, revision: &str) -> Result<Option<String>> {
        let said = self.git(&["rev-parse", "--quiet", "--verify", revision])?.output().map_err(PackageError::NoGit)?;
        Ok(said.status.success().then(|| text::decode(&said.stdout).trim().to_owned()))
    }

    /// Makes the repository anew, fetches `commit` or else what `reference` names, and returns the commit's id.
    pub fn fetch(
        &self,
        url: &OsStr,
        reference: Option<&str>,
        commit: Option<&str>,
        heard: &dyn Fn(u64),
    ) -> Result<String> {
        let commit = commit.or(reference.filter(|name| source::is_commit(name))).map(str::to_ascii_lowercase);
        let wanted = commit.as_deref().or(reference).unwrap_or("HEAD");
        let fetch = |words: &[&str]| self.run_fetch(url, words, heard);
        self.init(if wanted.len() == 64 && commit.is_some() { "sha256" } else { "sha1" })?;
        let mut failure = fetch(&["--depth=1", wanted])?;
        if failure.as_ref().is_some_and(|said| said.contains("sha256")) {
            self.init("sha256")?;
            failure = fetch(&["--depth=1", wanted])?;
        }
        let unfetched = |said| PackageError::Fetch(url.to_string_lossy().into(), said);
        let may_be_id = wanted.len() >= 7 && wanted.bytes().all(|byte| byte.is_ascii_hexdigit());
        if commit.is_none() && (failure.is_none() || !may_be_id) {
            let fetched = if failure.is_none() { self.resolve("FETCH_HEAD^{commit}")? } else { None };
            return fetched.ok_or_else(|| unfetched(failure.unwrap_or_else(|| format!("{wanted} is no commit"))));
        }

        // The id is compared, as a branch may bear the name of another commit.
        let found = || self.resolve(&format!("{wanted}^{{commit}}")).map(|id| id.filter(|id| id.starts_with(wanted)));
        // Some servers give out only what a ref names, and the commit may lie in the history of one.
        let of_reference = [reference.unwrap_or("HEAD")];
        for refs in [&of_reference[..], &["+refs/heads/*:refs/fetched/heads/*", "+refs/tags/*:refs/fetched/tags/*"]] {
            if let Some(id) = found()? {
                return Ok(id);
            }
            failure = fetch(refs)?;
        }
        let lacking = || PackageError::NoCommit(url.to_string_lossy().into(), wanted.into());
        found()?.ok_or_else(|| failure.map_or_else(lacking, unfetched))
    }

    fn init(&self, hash: &str) -> Result<()> {
        let _ = fs::remove_dir_all(&self.folder);
        let mut command = self.git(&["init", "--quiet", "--bare", "--template="])?;
        let said =
            command.env("GIT_DEFAULT_HASH", hash).stderr(Stdio::piped()).output().map_err(PackageError::NoGit)?;
        if said.status.success() { Ok(()) } else { Err(PackageError::Git(text::excerpt(&text::decode(&said.stderr)))) }
    }

    /// What git said, if it failed. The `words` are options and then refs. A prompt for a password reaches the terminal.
    fn run_fetch(&self, url: &OsStr, words: &[&str], heard: &dyn Fn(u64)) -> Result<Option<String>> {
        let log_path = self.folder.join("said");
        let log = File::create(&log_path).map_err(cannot("write", &log_path))?;
        let (options, refs): (Vec<&str>, Vec<&str>) = words.iter().partition(|word| word.starts_with("--"));
        let mut command = self.git(&["fetch", "--quiet", "--no-tags", "--no-recurse-submodules"])?;
        let mut running = Self::start(command.args(options).arg("--").arg(url).args(refs).stderr(log))?;
        limit_file_size(&running.child);
        let started = Instant::now();
        loop {
            let status = running.child.try_wait().map_err(broken)?;
            let received = size_of(&self.folder.join("objects")) + size_of(&log_path);
            if received > MOST_RECEIVED as u64 {
                return Err(PackageError::TooLarge(format!("its repository sends more than {}", Size(MOST_RECEIVED))));
            }
            if started.elapsed() > LONGEST_FETCH {
                let cause = format!("it took more than {} s", LONGEST_FETCH.as_secs());
                return Err(PackageError::Fetch(url.to_string_lossy().into(), cause));
            }
            heard(received);
            match status {
                Some(status) if status.success() => return Ok(None),
                Some(_) => return Ok(Some(start_of(&log_path))),
                None => std::thread::sleep(Duration::from_millis(10)),
            }
        }
    }

    /// A tree can name itself into billions of files, so git's list is judged as it comes.
    pub fn list(&self, commit: &str, folder: Option<&str>) -> Result<Listing> {
        let tree = self.resolve(&format!("{commit}:{}", folder.unwrap_or_default()))?;
        let tree = tree.map(|id| self.resolve(&format!("{id}^{{tree}}"))).transpose()?.flatten();
        let tree = tree.ok_or_else(|| PackageError::NoFolder(folder.unwrap_or_default().into()))?;
        let mut listing = Listing::default();
        Self::each_record(&mut self.git(&["ls-tree", "-r", "-t", "-l", "-z", &tree])?, |record| {
            let at = memchr::memchr(b'\t', record).unwrap_or(0);
            let about = text::decode(&record[..at]);
            let [mode, _, id, size] = about.split_whitespace().collect::<Vec<_>>()[..] else {
                return Err(PackageError::Git("its list is malformed".into()));
            };
            let kind = match mode {
                "040000" => Kind::Folder,
                "100644" => Kind::File,
                "100755" => Kind::Program,
                "120000" => Kind::Link,
                _ => Kind::Submodule,
            };
            listing.add(&record[at + 1..], kind, size.parse().unwrap_or(0), id).map(drop)
        })?;
        Ok(listing)
    }

    /// Of a working tree: what a commit of everything in `folder` would hold. The user's own excludes have no say.
    pub fn each_unignored(&self, top: &Path, folder: &Path, visit: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let mut command =
            self.git(&["ls-files", "-z", "--cached", "--others", "--exclude-per-directory=.gitignore"])?;
        Self::each_record(command.env("GIT_WORK_TREE", top).current_dir(folder), visit)
    }

    fn each_record(command: &mut Command, mut visit: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let mut running = Self::start(command)?;
        let mut record = Vec::new();
        // One that is cut short here has too long a path.
        while (&mut running.output).take(2 * LONGEST_PATH as u64).read_until(0, &mut record).map_err(broken)? > 0 {
            visit(record.strip_suffix(&[0]).unwrap_or(&record))?;
            record.clear();
        }
        let status = running.child.wait().map_err(broken)?;
        if status.success() { Ok(()) } else { Err(PackageError::Git(status.to_string())) }
    }

    /// The first `most` bytes of one file. `None` if there is no such file.
    pub fn read(&self, commit: &str, path: &str, most: usize) -> Result<Option<Vec<u8>>> {
        let Some(id) = self.resolve(&format!("{commit}:{path}"))? else { return Ok(None) };
        let mut running = Self::start(&mut self.git(&["cat-file", "blob", &id])?)?;
        let mut bytes = Vec::new();
        (&mut running.output).take(most as u64).read_to_end(&mut bytes).map_err(broken)?;
        Ok(Some(bytes))
    }

    pub fn each_blob(&self, items: &[Item], mut visit: impl FnMut(&Item, &mut dyn Read) -> Result<()>) -> Result<()> {
        let mut running = Self::start(self.git(&["cat-file", "--batch"])?.stdin(Stdio::piped()))?;
        let mut input = running.child.stdin.take().expect("it was asked for");
        for item in items {
            let mut heading = String::new();
            input.write_all(format!("{}\n", item.id).as_bytes()).map_err(broken)?;
            running.output.read_line(&mut heading).map_err(broken)?;
            if heading != format!("{} blob {}\n", item.id, item.size) {
                return Err(PackageError::Git(format!("{:?} is damaged", item.path)));
            }
            visit(item, &mut (&mut running.output).take(item.size))?;
            running.output.read_exact(&mut [0]).map_err(broken)?;
        }
        Ok(())
    }
}

/// The programs that git has started outlive it, and must not fill the disk either.
#[cfg(target_os = "linux")]
fn limit_file_size(git: &Child) {
    use rustix::process::{Pid, Resource, Rlimit, prlimit};
    let most = Some(2 * MOST_RECEIVED as u64);
    let _ = prlimit(Some(Pid::from_child(git)), Resource::Fsize, Rlimit { current: most, maximum: most });
}

#[cfg(not(target_os = "linux"))]
fn limit_file_size(_: &Child) {}

fn size_of(path: &Path) -> u64 {
    match fs::read_dir(path) {
        Ok(entries) => entries.flatten().map(|entry| size_of(&entry.path())).sum(),
        Err(_) => path.metadata().map_or(0, |file| file.len()),
    }
}

/// As one line.
fn start_of(log: &Path) -> String {
    let mut bytes = Vec::new();
    let _ = File::open(log).and_then(|file| file.take(600).read_to_end(&mut bytes));
    text::decode(&bytes).split_whitespace().collect::<Vec<_>>().join(" ")
}
