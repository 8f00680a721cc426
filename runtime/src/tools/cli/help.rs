//! `hookcell --help`, with the commands grouped by who needs them.

use clap::Command;

use super::terminal::BOLD;

/// Each heading with its commands, in the order that its reader meets them.
const GROUPS: &[(&str, &[&str])] = &[
    ("Guard your agents", &["setup", "install", "uninstall", "doctor", "completions"]),
    ("When a call is stopped", &["allow", "explain", "pause", "log"]),
    ("Add and review hooks", &["add", "update", "remove", "list", "scan", "trust", "confine", "check"]),
    ("Write a hook", &["new", "build", "test", "inspect", "schema"]),
    ("Run a team's policy", &["policy", "replay"]),
    ("Call hookcell from an agent", &["dispatch", "serve"]),
];

/// The same command, with the groups in place of its one list.
pub fn grouped(all: Command) -> Command {
    let mut template = String::from("{about}\n\n{usage-heading} {usage}\n");
    for (heading, names) in GROUPS {
        let members = names.iter().filter_map(|name| all.find_subcommand(name)).enumerate();
        let mut group = Command::new("")
            .subcommands(members.map(|(place, member)| member.clone().display_order(place)))
            .disable_help_subcommand(true)
            .max_term_width(100)
            .help_template("{subcommands}");
        template += &format!("\n{BOLD}{heading}:{BOLD:#}\n{}", group.render_help().ansi());
    }
    all.help_template(format!("{template}\n{BOLD}Options:{BOLD:#}\n{{options}}"))
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::super::Cli;
    use super::*;

    #[test]
    fn each_command_is_in_one_group() {
        let all = Cli::command();
        let mut shown: Vec<&str> =
            all.get_subcommands().filter(|one| !one.is_hide_set()).map(Command::get_name).collect();
        let mut listed: Vec<&str> = GROUPS.iter().flat_map(|(_, names)| *names).copied().collect();
        shown.sort_unstable();
        listed.sort_unstable();
        assert_eq!(listed, shown);
    }
}
