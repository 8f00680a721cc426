//! The two Landlock domains. They are the second line: a mistake elsewhere must not reach far past the grants.

use std::error::Error;
use std::io;
use std::path::{Path, PathBuf};

use landlock::{
    ABI, Access, AccessFs, AccessNet, BitFlags, CompatLevel, Compatible, PathBeneath, Ruleset, RulesetAttr,
    RulesetCreated, RulesetCreatedAttr, RulesetError, RulesetStatus, Scope,
};
use rustix::fs::{Mode, OFlags};

use super::diagnosis;
use crate::confine::{ConfineError, Confinement, Effects, Unavailable};
use crate::os::shortage;

/// The first with moves between folders. What later ones add, the filter covers too.
const NEEDED: ABI = ABI::V2;
const WANTED: ABI = ABI::V6;

type Failure = Box<dyn Error>;

pub struct Domain(RulesetCreated);

impl Domain {
    /// The program needs to read only in order to execute, as the supervisor opens all files. It can write nothing,
    /// and cannot connect to, signal or inspect anything outside the domain.
    pub fn for_program(readable: &[&Path]) -> Result<Self, ConfineError> {
        let create = || -> Result<Self, Failure> {
            let rules = handling(AccessFs::from_all)?.handle_access(AccessNet::from_all(WANTED))?;
            let rules = rules.scope(Scope::from_all(WANTED))?.create()?;
            Self(rules).allow(readable.iter().copied(), AccessFs::Execute | AccessFs::ReadFile)
        };
        create().map_err(|error| diagnosis::explain(&*error, Unavailable::Landlock))
    }

    /// The supervisor may read anything, as the rules must see where links lead. It writes only near the grants.
    pub fn for_supervisor(confinement: &Confinement) -> Result<Self, ConfineError> {
        let (view, private) = (&confinement.view, confinement.folders.all());
        let granted = view.write_grants().filter(|_| confinement.effects == Effects::Lasting);
        // Creating or replacing a name is a right of the folder that holds it.
        let holders = granted.filter_map(|path| {
            let is_fixed = path == view.root() || path == view.workspace().home || path.parent().is_none();
            path.ancestors().skip(usize::from(!is_fixed)).find(|folder| folder.is_dir())
        });
        let writable = holders.chain(private.iter().map(PathBuf::as_path));
        let never = AccessFs::MakeChar | AccessFs::MakeBlock | AccessFs::MakeSock | AccessFs::MakeFifo;
        let create = || -> Result<Self, Failure> {
            // The scope keeps its lifelines from killing a stranger.
            let rules = handling(AccessFs::from_write)?.scope(Scope::Signal)?.create()?;
            let domain = Self(rules).allow(writable, AccessFs::from_write(WANTED) & !never)?;
            // In all private folders alike, or the kernel would refuse some moves between them.
            let domain = domain.allow(private.iter().map(PathBuf::as_path), AccessFs::MakeSock | AccessFs::MakeFifo)?;
            let domain = domain.allow([Path::new("/dev/null")], AccessFs::WriteFile.into())?;
            // The thread's last act is to delete the temp folder.
            domain.allow(confinement.folders.temp().parent(), AccessFs::RemoveDir.into())
        };
        create().map_err(|error| diagnosis::explain(&*error, Unavailable::Landlock))
    }

    /// Binds this thread, and all that it starts, for good. It also sets `no_new_privs`.
    pub fn enter(self) -> Result<(), ConfineError> {
        match self.0.restrict_self() {
            Ok(status) if status.ruleset != RulesetStatus::NotEnforced && status.no_new_privs => Ok(()),
            Ok(_) => Err(Unavailable::Landlock.into()),
            Err(error) => Err(diagnosis::explain(&error, Unavailable::Landlock)),
        }
    }

    /// A path that does not exist gives nothing.
    fn allow<'a>(
        mut self,
        paths: impl IntoIterator<Item = &'a Path>,
        rights: BitFlags<AccessFs>,
    ) -> Result<Self, Failure> {
        for path in paths {
            match rustix::fs::open(path, OFlags::PATH | OFlags::CLOEXEC, Mode::empty()) {
                Ok(handle) => {
                    self.0 = self.0.add_rule(PathBeneath::new(handle, rights))?;
                }
                Err(errno) if shortage::is_shortage(errno) => return Err(io::Error::from(errno).into()),
                Err(_) => {}
            }
        }
        Ok(self)
    }
}

fn handling(rights: fn(ABI) -> BitFlags<AccessFs>) -> Result<Ruleset, RulesetError> {
    let rules = Ruleset::default().set_compatibility(CompatLevel::HardRequirement).handle_access(rights(NEEDED))?;
    rules.set_compatibility(CompatLevel::BestEffort).handle_access(rights(WANTED))
}
