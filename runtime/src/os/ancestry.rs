//! The processes that led to this one.

/// No real chain is this long, and ids that are used again could make a loop.
const MOST: usize = 256;

pub struct Process {
    pub id: u32,
    /// Its arguments, as a line for a shell.
    pub line: String,
    /// As `NAME=value`, when it started. Those of another user's process cannot be read.
    pub variables: Vec<String>,
    parent: u32,
}

/// This process, then its parent, and so on, as far as they can be seen.
pub fn of_this_process() -> Vec<Process> {
    std::iter::successors(read(std::process::id()), |process| read(process.parent)).take(MOST).collect()
}

#[cfg(target_os = "linux")]
fn read(id: u32) -> Option<Process> {
    let text = |name: &str| {
        let bytes = std::fs::read(format!("/proc/{id}/{name}")).unwrap_or_default();
        String::from_utf8_lossy(&bytes).into_owned()
    };
    // The program's name comes first, in brackets, and may hold any character.
    let parent = text("stat").rsplit_once(')')?.1.split_whitespace().nth(1)?.parse().ok()?;
    let line = shlex::try_join(text("cmdline").split_terminator('\0')).ok()?;
    Some(Process { id, line, variables: text("environ").split_terminator('\0').map(String::from).collect(), parent })
}

/// `ps` joins the arguments without quotes, and with `-E` puts the variables after them.
#[cfg(not(target_os = "linux"))]
fn read(id: u32) -> Option<Process> {
    let ps = |flags: &str, column: &str| {
        let mut ps = std::process::Command::new("/bin/ps");
        let printed = ps.args([flags, "-o", column, "-p", &id.to_string()]).output().ok()?.stdout;
        Some(String::from_utf8_lossy(&printed).trim().to_owned())
    };
    let parent = ps("-ww", "ppid=")?.parse().ok().filter(|&parent| parent != id)?;
    let words = ps("-ww", "command=")?;
    let with_variables = ps("-wwE", "command=")?;
    let variables = with_variables.strip_prefix(&words).unwrap_or_default().split(' ').map(String::from).collect();
    // It also writes a newline in octal.
    let line = match words.replace("\\012", "\n").split_once(" -c ") {
        Some((shell, code)) => shlex::try_join([shell, "-c", code.trim_start_matches("-l ")]).ok()?,
        None => words,
    };
    Some(Process { id, line, variables, parent })
}
