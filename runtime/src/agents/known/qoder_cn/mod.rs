//! Qoder CN: Qoder with a folder of its own for the user.

use super::qoder::{BORROWED_PREFIX, SHARED};
use crate::agents::controls::{Controls, Harm, Variable};
use crate::agents::{Agent, Folders};

pub static AGENT: Agent = Agent {
    name: "qoder-cn",
    title: "Qoder CN",
    folders: Folders {
        moved_by: &[("QODERCN_CONFIG_DIR", ""), ("QODERCN_CLI_HOME", ".qoder-cn")],
        renamed_by: Some("QODERCN_CONFIG_DIR_NAME"),
        ..Folders::at(".qoder-cn", ".qoder")
    },
    controls: Controls {
        variables: &[
            Variable::new("QODERCN_HEADLESS_FAST_HOOKS", Harm::On),
            Variable::new("QODERCN_SHELL_PREFIX", Harm::Set),
            Variable::new("QODERCN_BASH_PATH", Harm::SetByFile),
            Variable::new("QODERCN_PLUGIN_CACHE_DIR", Harm::Moves),
            BORROWED_PREFIX,
        ],
        ..SHARED.controls
    },
    ..SHARED
};
