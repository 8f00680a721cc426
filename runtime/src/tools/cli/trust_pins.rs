//! The part of `hookcell trust` that shows which files an approval pins, and lets the user leave one out.

use std::io::Write;
use std::path::{Path, PathBuf};

use super::Result;
use super::terminal::{self, BOLD};
use crate::base::text;
use crate::os::files;
use crate::trust::Proposal;

#[derive(clap::Args)]
pub struct PinFlags {
    /// Let this file change freely, as its hook only reads it; repeat to add more
    #[arg(long, value_name = "FILE", conflicts_with = "revoke")]
    unpin: Vec<PathBuf>,
    /// Undo --unpin for this file
    #[arg(long, value_name = "FILE", conflicts_with = "revoke")]
    pin: Vec<PathBuf>,
}

impl PinFlags {
    pub fn apply(&self, proposals: &mut [&mut Proposal]) -> Result<()> {
        for (given, is_pinned) in [(&self.unpin, false), (&self.pin, true)] {
            for file in given {
                if !set_pinned(proposals, file, is_pinned) {
                    return Err(
                        format!("no command's approval covers {file:?}; `hookcell trust` lists the files").into()
                    );
                }
            }
        }
        Ok(())
    }
}

/// Says whether a hook has that file, whose path may start at the working folder or at the project.
fn set_pinned(proposals: &mut [&mut Proposal], file: &Path, is_pinned: bool) -> bool {
    let mut is_found = false;
    for proposal in proposals {
        let places = &proposal.stores().places;
        let root = places.root.clone();
        let place_of = |name: &str| files::normalize(&root.join(name));
        let meant = [places.caller.absolute(file).ok(), Some(root.join(file))];
        let scripts = proposal.scripts();
        let mut meant = meant.iter().flatten().map(|path| files::normalize(path));
        let Some(path) = meant.find(|path| scripts.keys().any(|script| place_of(&script.file) == *path)) else {
            continue;
        };
        for script in scripts.keys().filter(|script| place_of(&script.file) == path) {
            proposal.set_pinned(script, is_pinned);
        }
        is_found = true;
    }
    is_found
}

pub fn has_any(proposals: &[&mut Proposal]) -> bool {
    proposals.iter().any(|proposal| proposal.scripts().into_values().any(|is_pinned| is_pinned))
}

pub fn show(out: &mut impl Write, proposal: &Proposal) -> Result<()> {
    let scripts = proposal.scripts();
    for (wanted, heading, advice) in [
        (true, "Pinned", "After an edit, the hook waits for you. If it only reads the file, use --unpin FILE."),
        (false, "Not pinned", "These can change without your approval. --pin FILE undoes that."),
    ] {
        let listed: Vec<_> = scripts.iter().filter(|(_, is_pinned)| **is_pinned == wanted).collect();
        if listed.is_empty() {
            continue;
        }
        writeln!(out, "{BOLD}{heading}:{BOLD:#} {advice}")?;
        for (script, _) in listed {
            writeln!(out, "    {}, for `{}`", text::visible(&script.file), text::excerpt(&script.command))?;
        }
        writeln!(out)?;
    }
    Ok(())
}

/// Asks about each pinned file.
pub fn choose(proposals: &mut [&mut Proposal]) -> Result<()> {
    for proposal in proposals {
        for (script, _) in proposal.scripts().into_iter().filter(|(_, is_pinned)| *is_pinned) {
            let question =
                format!("Does `{}` only read {}, so that it may change freely?", script.command, script.file);
            if terminal::ask(&question)? {
                proposal.set_pinned(&script, false);
            }
        }
    }
    Ok(())
}
