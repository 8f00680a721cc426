//! A package in plain words. Nothing that it would run or be granted is cut short.

use std::io::Write;
use std::path::Path;

use super::super::terminal::{self, BOLD, GREEN, RED, YELLOW};
use super::super::{Result, describe};
use crate::base::text::{excerpt, visible};
use crate::model::{Hook, Pin};
use crate::os::Places;
use crate::tools::grant_proposals::requests;
use crate::tools::packages::overview::{self, Overview};
use crate::tools::packages::terms::{self, Term, Terms};

pub fn heading(out: &mut impl Write, name: &str, pin: &Pin, about: &Overview) -> Result<()> {
    let version = about.version.as_deref().map(|version| format!(" {}", excerpt(version)));
    writeln!(out, "{BOLD}{}{}{BOLD:#}", visible(name), version.unwrap_or_default())?;
    if let Some(description) = &about.description {
        writeln!(out, "    says of itself: {}", excerpt(description))?;
    }
    describe::pin(pin).iter().try_for_each(|line| writeln!(out, "    {}", visible(line)))?;
    if !about.left_out.is_empty() {
        writeln!(out, "    left out, as only hooks are used: its {}", about.left_out.join(", "))?;
    }
    Ok(writeln!(out)?)
}

/// As their author wrote them.
pub fn hooks(out: &mut impl Write, hooks: &[Hook]) -> Result<()> {
    Ok(hooks.iter().try_for_each(|hook| writeln!(out, "{}", describe::member(hook)))?)
}

pub fn is_harmless(term: &Term, places: &Places) -> bool {
    matches!(term, Term::Grant(grant) if requests::is_harmless(grant, places))
}

pub fn is_secret(term: &Term, places: &Places) -> bool {
    matches!(term, Term::Grant(grant) if requests::opens_secret(grant, places))
}

pub fn term(term: &Term, places: &Places) -> String {
    let line = match term {
        Term::Grant(grant) if is_secret(term, places) => format!("{}, a SECRET", describe::grant(grant)),
        Term::Grant(grant) => describe::grant(grant),
        Term::Without { hook, entry } => describe::without(hook.as_deref(), entry),
    };
    visible(&line).into()
}

/// Those that `--yes` does not accept are marked.
pub fn terms(out: &mut impl Write, title: &str, terms: &Terms, places: &Places) -> Result<()> {
    writeln!(out, "{BOLD}{title}{BOLD:#}")?;
    for one in terms {
        let mark = if is_harmless(one, places) { " " } else { "!" };
        writeln!(out, "  {YELLOW}{mark}{YELLOW:#} {}", term(one, places))?;
    }
    if let Some(remark) = describe::remark_on(&terms::capabilities(terms)) {
        writeln!(out, "    {remark}")?;
    }
    Ok(writeln!(out)?)
}

pub fn changed_terms(out: &mut impl Write, old: &Terms, new: &Terms, places: &Places) -> Result<()> {
    let gone = old - new;
    let added = new - old;
    if gone.is_empty() && added.is_empty() {
        return Ok(writeln!(out, "Its grants stay as they are.\n")?);
    }
    writeln!(out, "{BOLD}Changed grants:{BOLD:#}")?;
    gone.iter().try_for_each(|one| writeln!(out, "{RED}- {}{RED:#}", term(one, places)))?;
    added.iter().try_for_each(|one| writeln!(out, "{GREEN}+ {}{GREEN:#}", term(one, places)))?;
    if let Some(remark) = describe::remark_on(&terms::capabilities(new)) {
        writeln!(out, "  {remark}")?;
    }
    Ok(writeln!(out)?)
}

pub fn changed_code(out: &mut impl Write, old: Option<&Path>, new: &Path) -> Result<()> {
    for file in overview::changed_files(old, new)? {
        writeln!(out, "{BOLD}Changed in {}:{BOLD:#}", visible(&file.to_string_lossy()))?;
        let before = old.map(|old| overview::lines_of(&old.join(&file))).transpose()?;
        terminal::diff(out, &before.unwrap_or_default(), &overview::lines_of(&new.join(&file))?)?;
    }
    Ok(())
}
