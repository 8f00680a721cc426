//! The proxy and the certificate authorities of a policy's hooks. A user or a project can set any variable, and could
//! then answer in the place of the policy's server. So these come from a file of root's.

use std::ffi::OsStr;
use std::path::Path;

use hookcell_protocol::{Capabilities, Capability};

use super::Reach;
use crate::Variables;
use crate::hosts::{authorities, upstream};
use crate::os::files;

const SYSTEM_VARIABLES: &str = "/etc/environment";

impl Reach {
    /// Takes the network's variables from the system instead of the caller, but for those that `env` grants by name.
    pub fn use_system_network(&mut self, granted: &Capabilities) {
        if granted.entries(Capability::Net).next().is_none() {
            return;
        }
        let named: Vec<String> = granted.entries(Capability::Env).collect();
        let is_replaced = |name: &OsStr| {
            let mut known = upstream::VARIABLES.iter().chain(&authorities::VARIABLES);
            known.any(|known| name.eq_ignore_ascii_case(known)) && !named.iter().any(|named| name == named.as_str())
        };
        let bytes = files::read_regular(Path::new(SYSTEM_VARIABLES), 1 << 20).unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes);
        let system = text.lines().filter_map(assignment).filter(|(name, _)| is_replaced(name));
        let kept = self.workspace.variables.iter().filter(|(name, _)| !is_replaced(name));
        self.workspace.variables = Variables::new(kept.chain(system));
    }
}

fn assignment(line: &str) -> Option<(&OsStr, &OsStr)> {
    let (name, value) = line.trim().trim_start_matches("export ").split_once('=')?;
    Some((name.as_ref(), value.trim_matches(['"', '\'']).as_ref()))
}
