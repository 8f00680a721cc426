//! Looks up accounts in a binary that has glibc inside.
//!
//! glibc loads a plugin for each source in `/etc/nsswitch.conf` but `files` and `dns`. The machine's plugins are made
//! for the machine's glibc and can crash ours, so a static binary never loads one.

use std::process::Command;

/// What the machine's own glibc knows of a user, as from LDAP, in the format of `/etc/passwd`.
pub fn account_line(number: &str) -> Option<Vec<u8>> {
    // No variable may choose the program or change its answer.
    let ask = |program| Command::new(program).args(["passwd", number]).env_clear().output().ok();
    let answer = ["/usr/bin/getent", "/run/current-system/sw/bin/getent"].into_iter().find_map(ask)?;
    answer.status.success().then_some(answer.stdout)
}
