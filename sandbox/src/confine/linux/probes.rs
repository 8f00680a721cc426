//! Folders that ordinary programs open without needing them. They are refused like any other, and listed in `refused`,
//! but hinder nobody: the program does just the same without them.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rustix::fs::OFlags;
use rustix::process::Pid;

use super::call::Call;
use super::invocation::{self, Invocation, mentions};
use super::runtimes::named_in;
use crate::os::files;
use crate::{Denial, View, Want};

/// Other programs, such as those in Go or Java, list a folder through a handle that they open in the same way.
const KEEP_THEIR_PLACE: [&str; 4] = ["find", "mkdir", "install", "coreutils"];
/// With one of these in its code, even a Python's first listing may be the script's own.
const PYTHON_LISTINGS: [&str; 8] = ["listdir", "scandir", "walk", "fwalk", "glob", "iglob", "rglob", "iterdir"];
const JAVA_LISTINGS: [&str; 6] = ["list", "listFiles", "newDirectoryStream", "walk", "walkFileTree", "find"];

#[derive(Default)]
pub struct Probes {
    /// On the way to a grant. `mkdir -p` opens each to step into it.
    made: Vec<PathBuf>,
    /// Python looks for modules in its script's folder, or its working folder, once. A second look is the script's own.
    last_runtime: Option<Pid>,
}

impl Probes {
    pub fn note_made(&mut self, folder: PathBuf) {
        self.made.push(folder);
    }

    pub fn is_one(&mut self, call: &Call<'_>, path: &Path, flags: OFlags, view: &View) -> bool {
        let is_refused = || view.check(&files::normalize(path), Want::Read) == Err(Denial::NotReadable);
        if path.as_os_str().as_bytes().ends_with(b"/.") {
            // GNU tools open `.` to find their way back. To list it, they would pass one of these.
            let is_handle = !flags.intersects(OFlags::DIRECTORY | OFlags::NOCTTY);
            return is_handle && is_refused() && self.keeps_its_place(call);
        }
        if !flags.contains(OFlags::DIRECTORY) || !is_refused() {
            return false;
        }
        if self.made.iter().any(|made| made == path) {
            return true;
        }
        looks_for_modules(call, path) && self.note_look(call.thread)
    }

    fn keeps_its_place(&mut self, call: &Call<'_>) -> bool {
        let program = invocation::program(call);
        // Java does so once as it starts, on its way into its `hsperfdata` folder.
        let makes_perf_data = program == "java" && !Invocation::of(call).has("-XX:-UsePerfData");
        KEEP_THEIR_PLACE.contains(&&*program)
            || (makes_perf_data && self.note_look(call.thread))
            || (program == "java" && looks_for_classes(call))
    }

    /// Says whether this is that runtime's first look.
    fn note_look(&mut self, thread: Pid) -> bool {
        let is_first_look = self.last_runtime != Some(thread);
        self.last_runtime = Some(thread);
        is_first_look
    }
}

/// Whether the caller compiles a source file that could want nothing of the working folder, which is its class path.
fn looks_for_classes(call: &Call<'_>) -> bool {
    let invocation = Invocation::of(call);
    let Some(source) = invocation.script.as_ref().filter(|script| script.extension() == Some("java".as_ref())) else {
        return false;
    };
    let code = invocation::text_of(source);
    let is_other = |path: &PathBuf| path.file_stem() != source.file_stem();
    !JAVA_LISTINGS.iter().any(|listing| code.contains(&format!(".{listing}(")))
        && !named_in(&invocation.folder, &code, &["class", "java", ""]).iter().any(is_other)
}

/// Whether the caller is a Python that has this folder on its search path, and whose code could not want more of it.
fn looks_for_modules(call: &Call<'_>, folder: &Path) -> bool {
    if !invocation::program(call).starts_with("python") {
        return false;
    }
    let invocation = Invocation::of(call);
    let script = invocation.script.as_deref();
    let text = invocation.text();
    let is_import = |line: &&str| line.contains("import") || invocation.has("-m");
    let imports = text.lines().filter(is_import).collect::<Vec<_>>().join("\n");
    let is_module = |path: &PathBuf| Some(path.as_path()) != script && (path.extension().is_some() || path.is_dir());
    script.and_then(Path::parent).unwrap_or(&invocation.folder) == folder
        && !PYTHON_LISTINGS.iter().any(|listing| mentions(&text, listing))
        && !named_in(folder, &imports, &["py", ""]).iter().any(is_module)
}
