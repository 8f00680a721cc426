//! OpenCode's plugins. Each can listen to any event, and hookcell's is one of them.

use std::path::{Path, PathBuf};

use super::AGENT;
use crate::agents::file::Tier;
use crate::agents::inspection::Inspection;
use crate::agents::layout::Form;
use crate::agents::layout::Layout;
use crate::agents::listing::{files_in, of_tier};
use crate::agents::registered::ANY_EVENT;
use crate::os::Places;

pub const LAYOUT: Layout = Layout {
    form: Form::Plugin(include_str!("../../../../opencode-plugin/hookcell.js")),
    file: "plugins/hookcell.js",
    project_file: Some("plugins/hookcell.js"),
    more_files,
    next_step: "Restart OpenCode.",
    examine,
    ..Layout::USUAL
};

const CONFIG_FILES: [&str; 2] = ["opencode.json", "opencode.jsonc"];

fn more_files(places: &Places) -> Vec<(PathBuf, Tier)> {
    let in_folder = |folder: &Path| {
        let plugins = ["plugin", "plugins"].map(|name| files_in(&folder.join(name), &["js", "ts"]));
        plugins.into_iter().flatten().chain(CONFIG_FILES.map(|name| folder.join(name))).collect::<Vec<_>>()
    };
    let (user, caller) = (AGENT.user_folder(places), &places.caller);
    let mut of_user = [in_folder(&user), in_folder(&places.home.join(AGENT.folders.project))].concat();
    of_user.push(user.join("config.json"));
    of_user.extend(caller.path_variable("OPENCODE_CONFIG_DIR").into_iter().flat_map(in_folder));
    of_user.extend(caller.path_variable("OPENCODE_CONFIG").map(Path::to_owned));

    let mut files = of_tier(Tier::User, of_user);
    for folder in places.around_start().filter(|folder| places.project().is_some_and(|root| folder.starts_with(root))) {
        files.extend(of_tier(Tier::Project, CONFIG_FILES.map(|name| folder.join(name))));
        files.extend(of_tier(Tier::Project, in_folder(&folder.join(AGENT.folders.project))));
    }
    files
}

fn examine(inspection: &mut Inspection<'_>) {
    for file in inspection.wired.clone() {
        // A test call goes through the entries, and would not show that the code around them is broken.
        if file.entries(ANY_EVENT).next().is_some() {
            let flag = if file.tier.is_in_project() { " --project" } else { "" };
            inspection.problem(format!(
                "{:?} is not the plugin that this hookcell writes; run `hookcell install opencode{flag}`",
                file.path
            ));
        }
    }
}
