//! The two Landlock domains. They are the second line: a mistake elsewhere must not reach far past the grants.

use std::os::fd::OwnedFd;
use std::path::Path;

use landlock::{
    ABI, Access, AccessFs, AccessNet, BitFlags, CompatLevel, Compatible, PathBeneath, Ruleset, RulesetAttr,
    RulesetCreated, RulesetCreatedAttr, RulesetError, RulesetStatus, Scope,
};
use rustix::fs::{Mode, OFlags};

use crate::confine::{Confinement, Effects, Unavailable};

/// The first with moves between folders. What later ones add, the filter covers too.
const NEEDED: ABI = ABI::V2;
const WANTED: ABI = ABI::V6;

pub struct Domain(RulesetCreated);

impl Domain {
    /// The program needs to read only in order to execute, as the supervisor opens all files. It can write nothing,
    /// and cannot connect to, signal or inspect anything outside the domain.
    pub fn for_program(readable: &[&Path]) -> Result<Self, Unavailable> {
        let create = || {
            let rules = handling(AccessFs::from_all)?.handle_access(AccessNet::from_all(WANTED))?;
            let rules = rules.scope(Scope::from_all(WANTED))?.create()?;
            allow(rules, readable.iter().copied(), AccessFs::Execute | AccessFs::ReadFile)
        };
        create().map(Self).map_err(|_| Unavailable::Landlock)
    }

    /// The supervisor may read anything, as the rules must see where links lead. It writes only near the grants.
    pub fn for_supervisor(confinement: &Confinement) -> Result<Self, Unavailable> {
        let (view, private) = (&confinement.view, confinement.folders.all());
        let granted = view.write_grants().filter(|_| confinement.effects == Effects::Lasting);
        // Creating or replacing a name is a right of the folder that holds it.
        let holders = granted.filter_map(|path| {
            let is_fixed = path == view.root() || path == view.workspace().home || path.parent().is_none();
            path.ancestors().skip(usize::from(!is_fixed)).find(|folder| folder.is_dir())
        });
        let writable = holders.chain(private.iter().map(|folder| folder.as_path()));
        let never = AccessFs::MakeChar | AccessFs::MakeBlock | AccessFs::MakeSock | AccessFs::MakeFifo;
        let create = || {
            // The scope keeps its lifelines from killing a stranger.
            let rules = handling(AccessFs::from_write)?.scope(Scope::Signal)?.create()?;
            let rules = allow(rules, writable, AccessFs::from_write(WANTED) & !never)?;
            let rules = allow(rules, [Path::new("/dev/null")], AccessFs::WriteFile.into())?;
            // The thread's last act is to delete the temp folder.
            allow(rules, confinement.folders.temp().parent(), AccessFs::RemoveDir.into())
        };
        create().map(Self).map_err(|_| Unavailable::Landlock)
    }

    /// Binds this thread, and all that it starts, for good. It also sets `no_new_privs`.
    pub fn enter(self) -> Result<(), Unavailable> {
        match self.0.restrict_self() {
            Ok(status) if status.ruleset != RulesetStatus::NotEnforced && status.no_new_privs => Ok(()),
            _ => Err(Unavailable::Landlock),
        }
    }
}

fn handling(rights: fn(ABI) -> BitFlags<AccessFs>) -> Result<Ruleset, RulesetError> {
    let rules = Ruleset::default().set_compatibility(CompatLevel::HardRequirement).handle_access(rights(NEEDED))?;
    rules.set_compatibility(CompatLevel::BestEffort).handle_access(rights(WANTED))
}

/// A path that does not exist gives nothing.
fn allow<'a>(
    mut rules: RulesetCreated,
    paths: impl IntoIterator<Item = &'a Path>,
    rights: BitFlags<AccessFs>,
) -> Result<RulesetCreated, RulesetError> {
    let open = |path| -> Option<OwnedFd> { rustix::fs::open(path, OFlags::PATH | OFlags::CLOEXEC, Mode::empty()).ok() };
    for handle in paths.into_iter().filter_map(open) {
        rules = rules.add_rule(PathBeneath::new(handle, rights))?;
    }
    Ok(rules)
}
