//! `hookcell add`, for a package.

use std::io::Write;
use std::path::Path;

use super::super::add::Add;
use super::super::confine::{Accept, unconfined};
use super::super::destination::SettingsFile;
use super::super::scope::Scope;
use super::super::{Result, terminal};
use super::offer::Offer;
use crate::model::{Address, Pin, Source};
use crate::os::{Caller, files};
use crate::runtime::Runtime;
use crate::store::Stores;
use crate::tools::packages::overview::{self, Overview};
use crate::tools::packages::{Staged, entry, source};
use crate::trust::Policies;

/// Which package of a source is meant.
#[derive(clap::Args)]
pub struct Within {
    /// The package's folder in the repository
    #[arg(long, value_name = "DIR")]
    path: Option<String>,
    /// The plugin to take from a marketplace's repository
    #[arg(long, value_name = "NAME", conflicts_with = "path")]
    plugin: Option<String>,
}

impl Within {
    /// Whether the command's word names a package, and not the file of a component.
    pub fn means_package(&self, given: &Path) -> bool {
        let text = given.to_string_lossy();
        let is_source = given.is_dir() || source::is_url(&text) || text.contains('#') || text.starts_with('-');
        self.path.is_some() || self.plugin.is_some() || (is_source && !given.is_file())
    }

    /// A local source is made absolute.
    pub fn fetch(&self, given: &Path, store: Option<&Path>, stores: &Stores) -> Result<(Pin, Staged)> {
        let mut address = address_of(given, &stores.places.caller)?;
        address.path = source::folder_in(None, self.path.as_deref().unwrap_or_default())?;
        super::fetching(store, Path::new("/"), stores, |from| from.newest(&address, self.plugin.as_deref()))
    }

    pub fn name_of(&self, pin: &Pin, staged: &Staged) -> String {
        let named = self.plugin.clone().or_else(|| Overview::of(&staged.root).name);
        named.unwrap_or_else(|| overview::name_in(&pin.address).into())
    }
}

fn address_of(given: &Path, caller: &Caller) -> Result<Address> {
    let text =
        given.to_str().ok_or_else(|| format!("{given:?} is not UTF-8, so settings cannot name it; rename it"))?;
    let mut address = source::split_reference(text);
    if given.is_dir() {
        address = Address { source: text.into(), path: None, reference: None };
    }
    if Path::new(&address.source).is_dir() {
        address.source = files::resolve(&caller.absolute(address.source.as_ref())?).to_string_lossy().into();
    }
    Ok(address)
}

pub fn run(flags: &Add, scope: &Scope) -> Result<()> {
    let file = &flags.destination.file(scope)?;
    let SettingsFile { source, path, stores } = file;
    let editor = file.open()?.editor;
    let runtime = &Runtime::load(flags.destination.in_project.options(scope))?;
    if flags.unconfined {
        require_may_be_unconfined(*source, runtime.policies())?;
    }
    let (mut pin, staged) = flags.within.fetch(&flags.file, None, stores)?;
    let folder = Path::new(&pin.address.source).join(pin.address.path.as_deref().unwrap_or_default());
    if *source == Source::Project && pin.commit.is_none() && path.starts_with(&folder) {
        let fix = "move the package to a folder of its own, or add it to your own settings";
        return Err(format!("{path:?} lies in this package, so its digest could never match; {fix}").into());
    }
    // The project's other checkouts have the folder too.
    if source.is_in_project()
        && let Ok(inside) = Path::new(&pin.address.source).strip_prefix(&stores.places.root)
    {
        pin.address.source = format!("./{}", inside.to_string_lossy());
    }
    let name = flags.name.clone().unwrap_or_else(|| flags.within.name_of(&pin, &staged));
    require_plain(&name)?;

    let old = entry::read(&editor, &name, *source, stores)?.map(|(_, old)| old);
    let is_same = |old: &Address| old.source == pin.address.source && old.path == pin.address.path;
    if entry::value_in(&editor, &name).is_some() && !old.as_ref().is_some_and(|old| is_same(&old.pin.address)) {
        let fix = format!("choose another with --name, or run `hookcell remove {name}` first");
        return Err(format!("{path:?} has another package named {name}; {fix}").into());
    }
    let is_there = old.as_ref().is_some_and(|old| old.pin == pin && old.is_unconfined == flags.unconfined);
    if is_there && !flags.accept_all {
        staged.keep()?;
        writeln!(terminal::stdout(), "{path:?} has this version of {name} already.")?;
        return Ok(());
    }
    let accept = Accept::of_flags(flags.yes, flags.accept_all);
    Offer { name, pin, staged, old, is_unconfined: flags.unconfined, accept, file, runtime }.settle()
}

fn require_may_be_unconfined(source: Source, policies: &Policies) -> Result<()> {
    unconfined::require_person()?;
    if source.is_in_project() {
        return Err("a project cannot let a package run unconfined; add it to your own settings".into());
    }
    match policies.key_against_unconfined() {
        Some(key) => Err(format!("the policy lets no package run unconfined ({key}); ask your administrator").into()),
        None => Ok(()),
    }
}

/// People type it, and messages quote it.
fn require_plain(name: &str) -> Result<()> {
    let is_plain = name.starts_with(char::is_alphanumeric)
        && name.len() <= 64
        && name.chars().all(|c| c.is_alphanumeric() || "._-".contains(c));
    if is_plain {
        return Ok(());
    }
    let shown = crate::base::text::excerpt(name);
    Err(format!("\"{shown}\" cannot name a package; give --name up to 64 letters, digits, dots, - and _").into())
}
