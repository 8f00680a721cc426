//! Absolute paths whose names may be globs.

use std::fmt;

/// An absolute path, with `.` and `..` resolved as text. The default is the root.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Location(Vec<String>);

impl Location {
    /// The path, read from the root. A first name of `~` stands for a home folder that is not known.
    pub fn new(path: &str) -> Self {
        Self::default().join(path)
    }

    /// Where `path` leads from here.
    pub fn join(&self, path: &str) -> Self {
        let start = if path.starts_with('/') { &[] } else { self.names() };
        // A line may keep thousands of these, so none has room to spare.
        let mut names = Vec::with_capacity(start.len() + path.split('/').filter(|name| !name.is_empty()).count());
        names.extend_from_slice(start);
        for name in path.split('/') {
            match name {
                "" | "." => {}
                ".." => _ = names.pop(),
                _ => names.push(name.to_owned()),
            }
        }
        Self(names)
    }

    /// Its names, from the root down.
    pub fn names(&self) -> &[String] {
        &self.0
    }

    /// As text that starts with `/`, even in a home folder that is not known.
    pub fn absolute(&self) -> String {
        format!("/{}", self.0.join("/"))
    }

    /// The names that follow `folder`, if it certainly is that folder or lies in it.
    pub fn below(&self, folder: &Self) -> Option<&[String]> {
        self.0.strip_prefix(folder.names())
    }

    /// Whether it may be `other` or a folder above it.
    pub fn may_hold(&self, other: &Self) -> bool {
        self.0.len() <= other.0.len() && self.may_overlap(other)
    }

    /// Whether it may be `folder` or lie in it.
    pub fn may_be_in(&self, folder: &Self) -> bool {
        self.0.len() >= folder.0.len() && self.may_overlap(folder)
    }

    fn may_overlap(&self, other: &Self) -> bool {
        self.0.iter().zip(&other.0).all(|(ours, theirs)| name_matches(ours, theirs) || name_matches(theirs, ours))
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let root = if self.0.first().is_some_and(|name| name == "~") { "" } else { "/" };
        write!(f, "{root}{}", self.0.join("/"))
    }
}

/// Whether the shell glob `pattern` may match `name`.
///
/// It errs towards yes: `[...]` stands for any character, and letter case is ignored, as some disks ignore it.
pub fn name_matches(pattern: &str, name: &str) -> bool {
    // Most patterns of a table differ in their first letter.
    if let ([wanted @ b'a'..=b'z', ..], [first, ..]) = (pattern.as_bytes(), name.as_bytes())
        && *wanted != first.to_ascii_lowercase()
    {
        return false;
    }
    if pattern == name {
        return true;
    }
    if name.starts_with('.') && !pattern.starts_with('.') {
        return false;
    }
    let (mut pattern, mut name) = (pattern.as_bytes(), name.as_bytes());
    let mut last_star = None;
    while let [letter, name_rest @ ..] = name {
        let matched = match pattern {
            [b'*', rest @ ..] => {
                (pattern, last_star) = (rest, Some((rest, name)));
                continue;
            }
            [b'[', rest @ ..] => after_brackets(rest),
            [expected, rest @ ..] if *expected == b'?' || expected.eq_ignore_ascii_case(letter) => Some(rest),
            _ => None,
        };
        (pattern, name) = match (matched, last_star) {
            // One character may be several bytes.
            (Some(rest), _) if matches!(pattern.first(), Some(b'?' | b'[')) => {
                (rest, &name_rest[name_rest.iter().take_while(|&&byte| byte & 0xc0 == 0x80).count()..])
            }
            (Some(rest), _) => (rest, name_rest),
            (None, Some((rest, [_, retry @ ..]))) => {
                last_star = Some((rest, retry));
                (rest, retry)
            }
            _ => return false,
        };
    }
    pattern.iter().all(|&byte| byte == b'*')
}

/// What follows the `]` that closes a set. That of a class, as in `[[:digit:]]`, does not.
fn after_brackets(set: &[u8]) -> Option<&[u8]> {
    let closes = |&at: &usize| set[at] == b']' && !(set[at - 1] == b':' && set[..at].contains(&b'['));
    (1..set.len()).find(closes).map(|at| &set[at + 1..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn globs_match_as_in_a_shell() {
        for (pattern, name) in [("*", "a"), (".*", ".git"), (".[!.]*", ".git"), ("a*b?", "axbbc"), (".GIT", ".git")] {
            assert!(name_matches(pattern, name), "{pattern} {name}");
        }
        for (pattern, name) in [("?.md", "é.md"), ("[[:digit:]]*", "1a"), ("[]a]b", "ab")] {
            assert!(name_matches(pattern, name), "{pattern} {name}");
        }
        for (pattern, name) in [("*", ".git"), (".*.swp", ".git"), (".git", ".github"), ("a?", "a")] {
            assert!(!name_matches(pattern, name), "{pattern} {name}");
        }
    }

    #[test]
    fn a_folder_holds_whole_names_only() {
        let app = Location::new("/srv/app");
        assert_eq!(app.join("a/../b/").below(&app), Some(["b".to_owned()].as_slice()));
        assert_eq!(Location::new("/srv/app2").below(&app), None);
        assert!(Location::new("/srv/a*").may_hold(&app));
    }
}
