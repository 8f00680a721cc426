//! The own hook settings of Qoder, Qoder CN and Lingma.

use super::Layout;
use crate::agents::qoder;
use crate::tools::install::inspection::Inspection;

const SHARED: Layout = Layout {
    agent: &qoder::QODER,
    local_file: Some("settings.local.json"),
    next_step: "Restart the IDE. The CLI runs hooks only in folders that you have trusted in it.",
    examine,
    ..Layout::USUAL
};

pub static QODER: Layout = SHARED;

pub static QODER_CN: Layout = Layout { agent: &qoder::QODER_CN, ..SHARED };

pub static LINGMA: Layout = Layout {
    agent: &qoder::LINGMA,
    next_step: "Restart the IDE. Newer ones may read ~/.qoder-cn instead: run `hookcell install qoder-cn` too.",
    ..SHARED
};

fn examine(inspection: &mut Inspection<'_>) {
    inspection.forbid_setting("/disableAllHooks", true, |_| true);
    inspection.forbid_setting("/hooksConfig/enabled", false, |_| true);
}
