//! Qoder CN: Qoder with a folder of its own for the user.

use super::qoder::SHARED;
use crate::agents::{Agent, Folders};

pub static AGENT: Agent = Agent {
    name: "qoder-cn",
    title: "Qoder CN",
    folders: Folders {
        moved_by: &[("QODERCN_CONFIG_DIR", ""), ("QODERCN_CLI_HOME", ".qoder-cn")],
        ..Folders::at(".qoder-cn", ".qoder")
    },
    ..SHARED
};
