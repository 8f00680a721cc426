//! What `echo`, `printf` and `cat` print, where every shell agrees on it.

use crate::syntax::decode;
use crate::{Command, Word};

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
