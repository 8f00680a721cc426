//! The table of programs. To teach every guard a program, add its row here.

use super::disks::{formats_on, formats_unless};
use super::files::{self, PathUse, operands};
use super::inline::{self, Interpreter};
use super::listings::{self, Prints};
use super::runners::{self, Runner};
use super::wrappers::{self, Wrapper};
use super::{Launch, archives, copies, deletes, disks, fd, find, interpreters, shells, windows};
use crate::Access::{Adjust, Read, Write};
use crate::{Command, Word};

type FileRule = fn(&Command) -> Vec<PathUse>;

/// Takes the arguments, and how many more runners may be looked through.
type ScriptRule = fn(&[Word], usize) -> Option<Word>;

/// All that is known about one program.
#[derive(Clone, Copy, Default)]
pub(super) struct Program {
    pub runs: Runs,
    /// The paths that its arguments tell it to use.
    pub files: Option<FileRule>,
    /// Whether it writes nothing but what `files` gives.
    pub has_no_other_writes: bool,
    /// The file that it runs as code.
    pub script: Option<ScriptRule>,
    /// The paths that it prints.
    pub prints: Option<Prints>,
}

/// How a program runs others. `parse` follows the first five kinds, and `effects` all of them.
#[derive(Clone, Copy, Default)]
pub(super) enum Runs {
    #[default]
    Nothing,
    Wrapper(Wrapper),
    Shell,
    /// A shell with another grammar, whose code can be found but not read for certain.
    ForeignShell,
    Special(fn(&Command) -> Option<Launch>),
    Runner(Runner),
    Interpreter(Interpreter),
    Parallel,
    /// Like `Special`, where what it runs is only very likely.
    Likely(fn(&Command) -> Option<Launch>),
    Git,
    Ssh,
    /// It runs some of its arguments in a container or on a hosting service.
    Carrier,
}

pub(super) fn lookup(name: &str) -> Option<Program> {
    row(name).or_else(|| {
        // Only programs that run code carry their version in their name, as `python3.12` does.
        let program = row(name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'))?;
        let is_versioned = matches!(program.runs, Runs::Interpreter(_) | Runs::Runner(_));
        is_versioned.then_some(program)
    })
}

fn row(name: &str) -> Option<Program> {
    Some(match name {
        // Shells, and builtins that take code
        "ash" | "bash" | "dash" | "hush" | "ksh" | "ksh93" | "mksh" | "rbash" | "sh" | "zsh" => {
            runs(Runs::Shell).script(shells::script)
        }
        "csh" | "fish" | "tcsh" => runs(Runs::ForeignShell).script(shells::script),
        "cmd" => runs(Runs::Likely(windows::cmd)),
        "eval" => runs(Runs::Special(shells::eval)),
        "trap" => runs(Runs::Special(shells::trap)),
        "source" | "." => runs(Runs::Special(shells::source_builtin)).script(shells::sourced_script),

        // Wrappers
        "sudo" => wrapper(wrappers::SUDO),
        "doas" => wrapper(wrappers::DOAS),
        "pkexec" => wrapper(wrappers::PKEXEC),
        "chroot" => wrapper(wrappers::CHROOT),
        "env" | "genv" => wrapper(wrappers::ENV),
        "command" => wrapper(wrappers::COMMAND),
        "builtin" | "noglob" | "nocorrect" => wrapper(wrappers::BUILTIN),
        "time" => wrapper(wrappers::TIME).files(files::time),
        "exec" => wrapper(Wrapper::plain("a= c l")),
        "nohup" | "chronic" | "unbuffer" => wrapper(Wrapper::plain("")),
        "busybox" | "toybox" => wrapper(wrappers::BUSYBOX),
        "nice" => wrapper(Wrapper::plain("n|adjustment= 0 1 2 3 4 5 6 7 8 9")),
        "ionice" => wrapper(wrappers::IONICE),
        "timeout" | "gtimeout" => wrapper(wrappers::TIMEOUT),
        "taskset" => wrapper(wrappers::TASKSET),
        "chrt" => wrapper(wrappers::CHRT),
        "stdbuf" => wrapper(Wrapper::plain("i|input= o|output= e|error=")),
        "setsid" => wrapper(Wrapper::plain("c|ctty f|fork w|wait")),
        "caffeinate" => wrapper(Wrapper::plain("d i m s u t= w=")),
        "fakeroot" => wrapper(wrappers::FAKEROOT),
        "strace" => wrapper(wrappers::STRACE),
        "flock" => wrapper(wrappers::FLOCK),
        "watch" => wrapper(wrappers::WATCH),
        "xargs" | "gxargs" => wrapper(wrappers::XARGS),
        "su" | "runuser" => runs(Runs::Special(wrappers::su)),
        "script" => runs(Runs::Special(wrappers::script)),
        "find" | "gfind" => {
            runs(Runs::Special(find::launch)).only_files(find::files).prints(Prints::Paths(find::printed))
        }
        "fd" | "fdfind" => runs(Runs::Likely(fd::launch)).prints(Prints::Paths(fd::printed)),
        "parallel" => runs(Runs::Parallel),

        // Runners of a project's tools
        "uv" => runner(runners::UV).script(interpreters::uv),
        "uvx" => runner(runners::UVX),
        "poetry" | "pipenv" | "pdm" => runner(runners::POETRY).script(interpreters::poetry),
        "conda" | "mamba" | "micromamba" => runner(runners::CONDA),
        "npx" | "bunx" => runner(runners::NPX).script(interpreters::npx),
        "npm" => runner(runners::NPM),
        "pnpm" => runner(runners::NPM).script(interpreters::pnpm),
        "yarn" => runner(runners::YARN),
        "bundle" | "mise" => runner(runners::BUNDLE),
        "doppler" | "railway" => runner(runners::DOPPLER),
        "dotenv" => runner(runners::DOTENV),

        // Interpreters
        "python" | "pypy" | "py" => interpreter(inline::PYTHON).script(interpreters::python),
        "node" | "nodejs" | "tsx" | "ts-node" => interpreter(inline::NODE).script(interpreters::node),
        "bun" => interpreter(inline::NODE).script(interpreters::bun),
        "deno" => interpreter(inline::NO_OPTIONS).script(interpreters::deno),
        "ruby" => interpreter(inline::RUBY).script(interpreters::ruby),
        "perl" => interpreter(inline::PERL).script(interpreters::perl).files(files::perl),
        "php" => interpreter(inline::PHP).script(interpreters::php),
        "pwsh" | "powershell" => interpreter(inline::NO_OPTIONS).script(interpreters::powershell),
        "lua" | "luajit" | "Rscript" | "osascript" | "julia" => interpreter(inline::LUA),
        "tclsh" => interpreter(inline::NO_OPTIONS),

        // Programs that run commands for their own ends, or somewhere else
        "git" => runs(Runs::Git).prints(Prints::Paths(listings::git)),
        _ if name.starts_with("git-") => runs(Runs::Git),
        "ssh" => runs(Runs::Ssh),
        "docker" | "docker-compose" | "podman" | "nerdctl" | "kubectl" | "oc" | "heroku" => runs(Runs::Carrier),

        // Deletes
        "rm" | "grm" | "unlink" | "srm" => uses(deletes::rm),
        "rimraf" => uses(deletes::rimraf),
        "shred" | "gshred" => uses(deletes::shred),
        // It removes only empty folders, so no contents are lost.
        "rmdir" => uses(|command| operands(Adjust, "", command)),

        // Copies and moves
        "cp" => uses_only(copies::cp),
        "mv" => uses(copies::mv),
        "ln" => uses(copies::ln),
        "install" => uses(copies::install),
        "rsync" => uses(copies::rsync),
        "dd" | "gdd" | "dcfldd" | "dc3dd" => uses(copies::dd),

        // Other writes
        "tee" => uses(|command| operands(Write, "", command)).prints(Prints::AllInput),
        "sponge" | "sudoedit" => uses(|command| operands(Write, "", command)),
        "touch" => uses(|command| operands(Adjust, "d|date= r|reference= t= time=", command)),
        "mkdir" | "mkfifo" => uses(|command| operands(Adjust, "m|mode=", command)),
        "truncate" => uses(|command| operands(Write, "s|size= r|reference=", command)),
        "chmod" => uses(files::chmod),
        "chown" | "chgrp" => uses(files::chown),
        "sed" | "gsed" => uses_only(files::sed),
        "sort" => uses(files::sort).prints(Prints::AllInput),
        "curl" => uses(files::curl),
        "wget" => uses(files::wget),
        "tar" => uses(archives::tar),
        "unzip" => uses(archives::unzip),

        // Disks
        "mke2fs" | "mkfs.ext2" | "mkfs.ext3" | "mkfs.ext4" => {
            uses(|command| formats_unless(&["n"], "L= t= T= b= E= O= U= d=", command))
        }
        "mkfs.xfs" => uses(|command| formats_unless(&["N"], "L=", command)),
        _ if name.starts_with("mkfs") || name.starts_with("newfs") => {
            uses(|command| formats_unless(&["dry-run"], "type|t= L= n=", command))
        }
        "mkswap" | "mkdosfs" | "mkntfs" | "blkdiscard" | "pvcreate" | "pvremove" | "wipe" | "nwipe" => {
            uses(|command| formats_unless(&["dry-run", "test"], "L=", command))
        }
        "wipefs" => uses(disks::wipefs),
        "fdisk" | "gdisk" | "cfdisk" => uses(disks::fdisk),
        "sfdisk" => uses(disks::sfdisk),
        "sgdisk" => uses(disks::sgdisk),
        "parted" => uses(disks::parted),
        "badblocks" => uses(disks::badblocks),
        "cryptsetup" => uses(|command| formats_on(&["luksFormat", "luksErase", "erase"], command)),
        "nvme" => uses(|command| formats_on(&["format", "sanitize", "write-zeroes", "delete-ns"], command)),
        "hdparm" => {
            uses(|command| formats_on(&["--security-erase", "--security-erase-enhanced", "--write-sector"], command))
        }
        "mdadm" => uses(|command| formats_on(&["--zero-superblock", "--create", "-C"], command)),
        "ddrescue" => uses(disks::ddrescue),

        // Reads and listings
        "cat" | "bat" | "less" | "diff" | "file" | "wc" | "sha256sum" => {
            uses_only(|command| operands(Read, "", command))
        }
        "head" => uses_only(files::head).prints(Prints::SomeInput),
        "tail" => uses_only(files::head).prints(Prints::AllInput),
        "uniq" => Program::default().prints(Prints::AllInput),
        "grep" | "egrep" | "rg" => uses_only(files::grep).prints(Prints::Matches),
        "jq" => uses_only(files::jq),
        "ls" => writes_nothing().prints(Prints::Paths(listings::ls)),
        "echo" => writes_nothing().prints(Prints::Paths(listings::echo)),
        "printf" => writes_nothing().prints(Prints::Paths(listings::printf)),
        "[" | "test" | "cd" | "stat" | "tree" => writes_nothing(),
        _ => return None,
    })
}

fn runs(runs: Runs) -> Program {
    Program { runs, ..Program::default() }
}

fn wrapper(wrapper: Wrapper) -> Program {
    runs(Runs::Wrapper(wrapper))
}

fn runner(runner: Runner) -> Program {
    runs(Runs::Runner(runner))
}

fn interpreter(interpreter: Interpreter) -> Program {
    runs(Runs::Interpreter(interpreter))
}

fn uses(rule: FileRule) -> Program {
    Program::default().files(rule)
}

fn uses_only(rule: FileRule) -> Program {
    Program::default().only_files(rule)
}

fn writes_nothing() -> Program {
    Program { has_no_other_writes: true, ..Program::default() }
}

impl Program {
    fn files(self, rule: FileRule) -> Self {
        Self { files: Some(rule), ..self }
    }

    fn only_files(self, rule: FileRule) -> Self {
        Self { has_no_other_writes: true, ..self.files(rule) }
    }

    fn script(self, rule: ScriptRule) -> Self {
        Self { script: Some(rule), ..self }
    }

    fn prints(self, prints: Prints) -> Self {
        Self { prints: Some(prints), ..self }
    }
}
