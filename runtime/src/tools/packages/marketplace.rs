//! Finds a plugin in a marketplace's catalogue.

use serde_json::Value;

use super::snapshot::Snapshot;
use super::{PackageError, Result, source};
use crate::agents::hosting::{PackageFormat, PluginHooks};
use crate::base::text;
use crate::model::Address;
use crate::settings::pinned::contents::OWN_FILE;

const NAMES_SHOWN: usize = 10;

pub enum Listed {
    /// In this folder of the marketplace's own repository.
    Inside(Option<String>),
    /// With the commit that the catalogue pins.
    Elsewhere(Address, Option<String>),
}

struct Catalogue(Value);

impl Catalogue {
    fn read(snapshot: &Snapshot, address: &Address) -> Result<Option<Self>> {
        let Some(bytes) = snapshot.read(address.path.as_deref(), PackageFormat::get().catalogue)? else {
            return Ok(None);
        };
        serde_json::from_str(&text::decode(&bytes)).map(|keys| Some(Self(keys))).map_err(|cause| {
            let file = PackageFormat::get().catalogue;
            PackageError::Marketplace(format!("the {file} of {address} is not valid JSON: {cause}; use --path"))
        })
    }

    fn plugins(&self) -> impl Iterator<Item = (&str, &Value)> {
        let listed = self.0["plugins"].as_array().into_iter().flatten();
        listed.filter_map(|listing| Some((listing["name"].as_str()?, listing)))
    }

    fn some_names(&self) -> String {
        let names: Vec<String> = self.plugins().take(NAMES_SHOWN).map(|(name, _)| text::excerpt(name)).collect();
        let more = if self.plugins().count() > NAMES_SHOWN { ", ..." } else { "" };
        names.join(", ") + more
    }
}

/// A marketplace that is no plugin itself must not be taken whole.
pub fn require_plugin(snapshot: &Snapshot, address: &Address) -> Result<()> {
    for file in [PluginHooks::USUAL_FILE, OWN_FILE, PackageFormat::get().manifest] {
        if snapshot.read(address.path.as_deref(), file)?.is_some() {
            return Ok(());
        }
    }
    Err(PackageError::Marketplace(match Catalogue::read(snapshot, address)? {
        Some(catalogue) => format!("{address} is a marketplace; choose with --plugin from {}", catalogue.some_names()),
        None => format!(
            "{address} is no package, as it has neither {} nor {OWN_FILE}; name the package's folder with --path",
            PluginHooks::USUAL_FILE
        ),
    }))
}

pub fn find(snapshot: &Snapshot, address: &Address, plugin: &str) -> Result<Listed> {
    let fail = |cause: String| PackageError::Marketplace(format!("{address} {cause}"));
    let catalogue = Catalogue::read(snapshot, address)?;
    let file = PackageFormat::get().catalogue;
    let catalogue = catalogue.ok_or_else(|| fail(format!("is no marketplace, as it has no {file}; use --path")))?;
    let Some((_, listing)) = catalogue.plugins().find(|(name, _)| *name == plugin) else {
        let meant = text::near_miss(plugin, catalogue.plugins().map(|(name, _)| name));
        let choices = meant.map_or_else(|| catalogue.some_names(), text::excerpt);
        return Err(fail(format!("lists no plugin {plugin:?}; choose with --plugin from {choices}")));
    };
    if !listing["hooks"].is_null() {
        let fix = "ask its author to move them into the plugin";
        return Err(fail(format!("declares hooks of {plugin:?} in its catalogue, which no digest would cover; {fix}")));
    }
    let place = &listing["source"];
    if let Some(path) = place.as_str() {
        let shared = catalogue.0["metadata"]["pluginRoot"].as_str().filter(|_| !path.starts_with('.'));
        let above = source::folder_in(address.path.as_deref(), shared.unwrap_or_default())?;
        return Ok(Listed::Inside(source::folder_in(above.as_deref(), path)?));
    }
    let url = match (place["source"].as_str(), place["url"].as_str().or(place["repo"].as_str())) {
        (Some("url" | "git-subdir"), Some(url)) if source::is_url(url) => url.to_owned(),
        (Some("github" | "git-subdir"), Some(repository)) => format!("https://github.com/{repository}.git"),
        _ => return Err(fail(format!("does not keep {plugin:?} in git; download it, and add its folder"))),
    };
    if source::is_remote(&address.source) && !source::is_remote(&url) {
        return Err(fail(format!("names a folder of this machine for {plugin:?}; add that folder, if you mean it")));
    }
    let path = source::folder_in(None, place["path"].as_str().unwrap_or_default())?;
    let other = Address { source: url, path, reference: place["ref"].as_str().map(String::from) };
    Ok(Listed::Elsewhere(other, place["sha"].as_str().map(String::from)))
}
