//! The `*` in the last name of a path grant, or in the name of a variable, and which grant includes which.

use std::ffi::OsStr;
use std::path::{Component, Path};

use crate::{Capabilities, Grant, PathGrant};

/// A variable's pattern has at least this many characters before its first `*`.
pub(crate) const LEAST_PREFIX: usize = 3;
/// A variable holds a credential if a word of its name ends in one of these.
const CREDENTIAL_WORDS: [&str; 11] = [
    "TOKEN",
    "KEY",
    "KEYS",
    "SECRET",
    "SECRETS",
    "PASSWORD",
    "PASSWD",
    "PASSPHRASE",
    "CREDENTIAL",
    "CREDENTIALS",
    "COOKIE",
];
/// These count only as a whole word.
const SHORT_CREDENTIAL_WORDS: [&str; 5] = ["AUTH", "PASS", "PWD", "PAT", "DSN"];

/// A name in which each `*` stands for any characters, or none. As in a shell, case counts, and a leading dot must be spelled.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct NamePattern(String);

impl NamePattern {
    /// The folder and the pattern of a path whose last name holds a `*`.
    pub fn split(path: &str) -> Option<(&str, Self)> {
        let path = Path::new(path);
        let name = path.file_name()?.to_str().filter(|name| name.contains('*'))?;
        Some((path.parent()?.to_str()?, Self(name.into())))
    }

    /// As it was written.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether `name` is one of those that it stands for.
    pub fn fits(&self, name: &OsStr) -> bool {
        let name = name.to_string_lossy();
        (self.0.starts_with('.') || !name.starts_with('.')) && fits(&self.0, &name)
    }

    /// Whether `path` is, or lies in, a name of `folder` that fits.
    pub fn covers(&self, folder: &Path, path: &Path) -> bool {
        path.strip_prefix(folder).ok().and_then(|inside| inside.iter().next()).is_some_and(|name| self.fits(name))
    }
}

/// A `*` in `name` is matched only by a `*`. So a pattern that fits another's text fits all that the other does.
fn fits(pattern: &str, name: &str) -> bool {
    let Some((start, others)) = pattern.split_once('*') else { return pattern == name };
    let (middle, end) = others.rsplit_once('*').unwrap_or(("", others));
    let Some(between) = name.strip_prefix(start).and_then(|rest| rest.strip_suffix(end)) else { return false };
    middle.split('*').try_fold(between, |rest, part| Some(rest.split_once(part)?.1)).is_some()
}

fn names_a_credential(variable: &str) -> bool {
    variable.to_ascii_uppercase().split('_').any(|word| {
        SHORT_CREDENTIAL_WORDS.contains(&word) || CREDENTIAL_WORDS.iter().any(|ending| word.ends_with(ending))
    })
}

impl Grant {
    /// Whether this grant allows all that `other` does. Each includes itself, and writing includes reading.
    ///
    /// Paths are compared as they are spelled. That knows neither links nor the hidden and never-writable names, which
    /// only a grant that spells them opens. No pattern includes a variable that is named as a credential is.
    pub fn includes(&self, other: &Self) -> bool {
        match (self, other) {
            _ if self == other => true,
            (Self::Env(pattern), Self::Env(name)) => fits(pattern, name) && !names_a_credential(name),
            (Self::Export(pattern), Self::Export(name)) => fits(pattern, name),
            // Only a grant that spells a path inside an agent's folder opens it for writing.
            (Self::Write(PathGrant::Path(all)), Self::Write(PathGrant::Path(path)))
                if all == "." && path.starts_with('.') && !path.starts_with("./@") =>
            {
                false
            }
            (Self::Write(wider), Self::Write(place) | Self::Read(place)) | (Self::Read(wider), Self::Read(place)) => {
                wider.includes(place)
            }
            _ => false,
        }
    }
}

impl PathGrant {
    fn includes(&self, other: &Self) -> bool {
        match (self, other) {
            _ if self == other => true,
            (Self::Path(all), Self::Touched) => all == ".",
            (Self::Path(wider), Self::Path(path)) => path_includes(wider, path),
            _ => false,
        }
    }
}

fn path_includes(wider: &str, path: &str) -> bool {
    fn plain(text: &str) -> &Path {
        Path::new(text).strip_prefix(".").unwrap_or(Path::new(text))
    }
    let is_in_project = |text: &str| Path::new(text).is_relative() && !Path::new(text).starts_with("~");
    if is_in_project(wider) != is_in_project(path) || plain(path).components().any(|part| part == Component::ParentDir)
    {
        return false;
    }
    match NamePattern::split(wider) {
        Some((folder, pattern)) => pattern.covers(plain(folder), plain(path)),
        None => plain(path).starts_with(plain(wider)),
    }
}

impl Capabilities {
    /// Whether one of them [includes](Grant::includes) this grant.
    pub fn includes(&self, grant: &Grant) -> bool {
        self.grants().iter().any(|own| own.includes(grant))
    }

    /// Whether `env` names this variable, or has a pattern for it.
    pub fn shows_variable(&self, name: &str) -> bool {
        self.includes(&Grant::Env(name.into()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_includes_what_lies_in_it_or_fits_its_pattern() {
        let write = |path: &str| Grant::Write(PathGrant::Path(path.into()));
        #[rustfmt::skip]
        let cases = [
            ("a", "a/b", true), ("a", "ab", false), ("a", "a/../b", false), ("a/", "./a/b*", true), (".", "a*", true),
            (".", "~/a", false), (".", "/a", false), (".", ".claude/a", false), ("*", "~/a", false), ("*", "/a", false),
            ("d/t-*", "d/t-", true), ("d/t-*", "d/t-1/x", true), ("d/t-*", "d/t-1*", true), ("d/t-1*", "d/t-*", false),
            ("d/t-*", "d", false), ("d/t-*", "e/t-1", false), ("d/t-1", "d/t-*", false), ("~/*", "~/.a", false),
            ("a*b*c", "a-b-c", true), ("a*b*c", "a-c", false), ("ab*b", "ab", false), ("a*/b", "ax/b", false),
        ];
        for (wider, path, expected) in cases {
            assert_eq!(write(wider).includes(&write(path)), expected, "{wider} and {path}");
        }
        let read = Grant::Read(PathGrant::Path("a".into()));
        assert!(write("a").includes(&read) && !read.includes(&write("a")));
    }

    #[test]
    fn a_variable_pattern_needs_a_prefix_and_shows_no_credential() {
        let parse = |names: &[&str]| serde_json::from_value::<Capabilities>(serde_json::json!({"env": names}));
        let granted = parse(&["TALLY_*", "TALLY_API_KEY"]).unwrap();
        let names = ["TALLY_PATH", "TALLY_API_KEY", "TALLY_TOKEN", "TALLY_DB_PASS", "TALLY", "MY_TALLY_X"];
        assert_eq!(names.map(|name| granted.shows_variable(name)), [true, true, false, false, false, false]);
        for wide in ["*", "A*", "*_DIR", "A_*_DIR"] {
            assert!(parse(&[wide]).unwrap_err().to_string().contains("three characters"), "{wide}");
        }
    }
}
