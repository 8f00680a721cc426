//! What `echo`, `printf` and `cat` print, where every shell agrees on it, and the paths that a few others print.

use crate::syntax::decode;
use crate::{Command, Location, Options, Site, Word};

/// Stands for the new name that `mktemp` picks in a temp folder.
const NEW_TEMP_PATH: &str = "/tmp/tmp.XXXXXXXXXX";

const MKTEMP: &str = "p= tmpdir=? suffix= t d|directory u|dry-run q|quiet";

/// The one path that `command` very likely prints, given whether a `cd` has come before it.
pub(crate) fn printed_path(command: &Command, site: &Site, has_changed_directory: bool) -> Option<String> {
    let args: Vec<&str> = command.args.iter().map(Word::text).collect();
    match (command.name()?, args.as_slice()) {
        ("pwd", [] | ["-P" | "-L"]) | ("realpath", ["."]) => command.directory.clone(),
        // Any other path may be a link.
        ("realpath", [NEW_TEMP_PATH]) | ("readlink", ["-f", NEW_TEMP_PATH]) => Some(NEW_TEMP_PATH.to_owned()),
        ("git", ["rev-parse", "--show-toplevel"]) => {
            // In any other folder, git may be speaking of another repository.
            let is_in_project = site.in_project(site.cwd()?).is_some() && !has_changed_directory;
            if is_in_project { site.project().map(Location::absolute) } else { None }
        }
        ("mktemp", _) => mktemp(&command.args, site),
        _ => None,
    }
}

/// The folder that `mktemp` works in, and fails without.
pub(crate) fn mktemp_folder(command: &Command, site: &Site) -> Option<Location> {
    let options = Options::parse(&command.args, MKTEMP);
    let folder = match (options.value("p").or(options.value("tmpdir")), options.operands.first()) {
        (Some(folder), _) => folder.literal()?.to_owned(),
        (None, Some(template)) => template.literal()?.rsplit_once('/')?.0.to_owned(),
        (None, None) => site.variable("TMPDIR")?,
    };
    (folder.starts_with('/') && folder != "/tmp").then(|| Location::new(&folder))
}

fn mktemp(args: &[Word], site: &Site) -> Option<String> {
    // A site that knows no temp folder has no values assumed for it.
    if !site.assumes_values() {
        return None;
    }
    let options = Options::parse(args, MKTEMP);
    // The name is new, so it holds nobody's work, wherever `TMPDIR` is.
    let tmpdir = site.variable("TMPDIR").map(|folder| Location::new(&folder));
    let is_temp = |path: &str| {
        let location = Location::new(path);
        path.starts_with('/') && (site.temp_folder_of(&location).is_some() || tmpdir.as_ref() == Some(&location))
    };
    if let Some(folder) = options.value("p").or(options.value("tmpdir")) {
        return is_temp(folder.literal()?).then(|| NEW_TEMP_PATH.to_owned());
    }
    match options.operands.first() {
        Some(template) if !options.has_one_of(&["t", "tmpdir"]) => {
            let template = template.literal()?;
            let is_in_tmpdir = template.rsplit_once('/').is_some_and(|(folder, _)| is_temp(folder));
            if is_in_tmpdir && !is_temp(template) {
                return Some(NEW_TEMP_PATH.to_owned());
            }
            (is_temp(template) || !template.contains('/')).then(|| template.to_owned())
        }
        _ => Some(NEW_TEMP_PATH.to_owned()),
    }
}

/// The text that `command` writes to a pipe, if that is known.
pub(crate) fn output(command: &Command) -> Option<Word> {
    if command.redirects.iter().any(|redirect| redirect.descriptor == Some(1)) {
        return None;
    }
    // `./echo` could be anything.
    let program = command.program.literal()?;
    match program.strip_prefix("/bin/").or(program.strip_prefix("/usr/bin/")).unwrap_or(program) {
        "echo" => echo(&command.args),
        "printf" => printf(&command.args),
        "cat" if command.args.iter().all(|arg| arg.literal() == Some("-")) => command.input.clone(),
        _ => None,
    }
}

fn echo(args: &[Word]) -> Option<Word> {
    let is_option = |arg: &&Word| {
        arg.literal()
            .and_then(|text| text.strip_prefix('-'))
            .is_some_and(|letters| letters.chars().all(|c| "neE".contains(c)))
    };
    let text = Word::join(args.split_at(args.iter().take_while(is_option).count()).1);
    // Some shells decode backslashes here, and some do not.
    Some(text.with_placeholder("\\"))
}

fn printf(args: &[Word]) -> Option<Word> {
    let (format, values) = args.split_first()?;
    let values = values.iter().map(Word::literal).collect::<Option<Vec<_>>>()?;
    let format = format.literal().filter(|text| !text.starts_with('-'))?;
    if format.split('\\').skip(1).any(|escaped| !escaped.starts_with(['n', 't'])) {
        return None;
    }
    let text = match decode(format)?.as_str() {
        "%s" => values.concat(),
        "%s\n" => values.join("\n") + "\n",
        text if !text.contains('%') => text.to_owned(),
        _ => return None,
    };
    Some(Word::new(&text))
}
