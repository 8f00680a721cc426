//! The layout of a package, which is that of one agent's plugins.

use super::Hosting;

pub struct PackageFormat {
    /// The agent whose handlers and variables it has.
    pub hosting: &'static Hosting,
    /// From a package's folder.
    pub manifest: &'static str,
    /// From a marketplace's folder.
    pub catalogue: &'static str,
    /// What a plugin can hold beside hooks.
    pub other_parts: &'static [Part],
}

impl PackageFormat {
    pub fn get() -> &'static Self {
        Hosting::all().find_map(|hosting| hosting.plugins.as_packages).expect("one descriptor has it")
    }
}

pub struct Part {
    pub title: &'static str,
    pub manifest_key: &'static str,
    pub usual_path: Option<&'static str>,
}

impl Part {
    pub const fn at(title: &'static str, manifest_key: &'static str, usual_path: &'static str) -> Self {
        Self { title, manifest_key, usual_path: Some(usual_path) }
    }
}
