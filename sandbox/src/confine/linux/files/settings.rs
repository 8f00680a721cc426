//! Hands a program the harmless part of secret settings, and hears it when the program may have wanted the rest.

use std::os::fd::OwnedFd;
use std::path::Path;

use rustix::fs::OFlags;
use rustix::io::Errno;

use super::super::filter::ACCESS;
use super::super::invocation::{Invocation, helpers_naming, mentions};
use super::{Call, Files, Result, TEXT_TOOLS, is_one_of};
use crate::os::system;
use crate::view::Excerpt;

impl Files<'_> {
    /// `None` for any other file.
    pub(super) fn open_excerpt(&self, call: &Call<'_>, path: &Path, flags: OFlags) -> Option<Result<OwnedFd>> {
        let excerpt = self.view.excerpt(path).filter(|_| !flags.contains(OFlags::DIRECTORY))?;
        // `access` only asks whether the file can be read.
        let reads = ![libc::SYS_faccessat, libc::SYS_faccessat2].contains(&call.number) && Some(call.number) != ACCESS;
        if reads && may_want_the_rest(call, path, &excerpt) {
            self.view.refusals().note(excerpt.refusal);
        } else if excerpt.lost_a_value || !excerpt.left_out.is_empty() {
            self.view.refusals().note_harmless(excerpt.refusal);
        }
        Some(system::fixed_file(excerpt.text.as_bytes()).map(Into::into).map_err(|_| Errno::NOMEM))
    }
}

/// A text tool may be looking for anything, unless its arguments name a key that is shown, and none that is not.
/// Any other program parses the file, and takes the keys that its code names.
fn may_want_the_rest(call: &Call<'_>, path: &Path, excerpt: &Excerpt) -> bool {
    let invocation = Invocation::of(call);
    if !is_one_of(call, TEXT_TOOLS) {
        let code = (invocation.text() + &helpers_naming(call, path)).replace("process.env", "");
        let takes = |key: &String| {
            ['"', '\''].iter().any(|quote| code.contains(&format!("{quote}{key}{quote}"))) || takes_field(&code, key)
        };
        return excerpt.left_out.iter().any(takes);
    }
    let words = invocation.words.join("\n");
    let names_shown = excerpt.shown.iter().any(|key| mentions(&words, key));
    let is_whole = excerpt.left_out.is_empty() && !excerpt.lost_a_value;
    !is_whole && (!names_shown || excerpt.left_out.iter().any(|key| mentions(&words, key)))
}

/// Whether the code has `.key` after a name or a bracket, and not as a file's name.
fn takes_field(code: &str, key: &str) -> bool {
    let is_in_name = |letter: char| letter.is_alphanumeric() || letter == '_';
    code.match_indices(&format!(".{key}")).any(|(at, field)| {
        code[..at].ends_with(|letter| is_in_name(letter) || matches!(letter, ')' | ']' | '?'))
            && !code[at + field.len()..].starts_with(is_in_name)
    })
}
