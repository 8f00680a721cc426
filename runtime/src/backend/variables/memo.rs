//! Keeps in the cache what each of a command's files reads, as those are large and seldom change.

use std::collections::BTreeMap;

use super::reads::Reads;
use crate::base::Digest;
use crate::store::Stores;

const SUBFOLDER: &str = "variables";
const MOST_FILES: usize = 5000;

pub struct Memo<'a> {
    stores: &'a Stores,
    name: String,
    /// Read at its first use.
    known: Option<BTreeMap<String, Reads>>,
    has_learnt: bool,
}

impl<'a> Memo<'a> {
    /// `subject` is the command and the names that are looked for. Each has its own memo, which so stays small.
    pub fn of<'s>(subject: impl Iterator<Item = &'s str>, stores: &'a Stores) -> Self {
        let key = Digest::of_parts(subject.chain([env!("CARGO_PKG_VERSION")]).map(str::as_bytes));
        Self { stores, name: format!("{SUBFOLDER}/{key:.16}"), known: None, has_learnt: false }
    }

    pub fn get(&mut self, file: &str) -> Option<Reads> {
        self.known().get(file).cloned()
    }

    pub fn add(&mut self, file: String, reads: Reads) {
        self.known().insert(file, reads);
        self.has_learnt = true;
    }

    pub fn save(mut self) {
        let Some(cache) = self.has_learnt.then(|| self.stores.cache().ok()).flatten() else { return };
        // Most of these are of files that have changed since.
        if self.known().len() > MOST_FILES {
            self.known().clear();
        }
        let bytes = serde_json::to_vec(self.known()).unwrap_or_default();
        let _ = cache.write(&self.name, &bytes);
        cache.prune(SUBFOLDER);
    }

    fn known(&mut self) -> &mut BTreeMap<String, Reads> {
        self.known.get_or_insert_with(|| {
            let stored = self.stores.cache().ok().and_then(|cache| cache.read(&self.name).ok()?);
            stored.and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
        })
    }
}
