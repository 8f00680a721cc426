//! Reads the usual spellings of `hookcell dispatch` without clap, whose set-up is a tenth of a whole dispatch.
//!
//! Anything else is left to clap, and so is every mistake.

use std::ffi::OsString;

use clap::ValueEnum;

use super::dispatch::Dispatch;
use super::scope::Scope;
use crate::agents::Agent;
use crate::model::Profile;
use crate::os::Caller;

/// `words` does not include the program's name.
pub fn parse(words: impl IntoIterator<Item = OsString>) -> Option<(Scope, Dispatch)> {
    let mut words = words.into_iter().map(|word| word.into_string().ok());
    words.next()?.filter(|command| command == "dispatch")?;
    let mut scope = Scope::new(Caller::current());
    let mut dispatch = Dispatch::default();
    let mut seen = Vec::new();
    while let Some(flag) = words.next() {
        let flag = flag.filter(|flag| !seen.contains(flag))?;
        let mut value = || words.next()?.filter(|value| !value.is_empty() && !value.starts_with('-'));
        match flag.as_str() {
            "--json" => dispatch.json = true,
            "--lockdown" => dispatch.lockdown = true,
            "--agent" => dispatch.agent = Some(Agent::named(&value()?)?),
            "--deadline" => dispatch.deadline = Some(value()?.parse().ok()?),
            "--notice-status" => dispatch.notice_status = Some(value()?.parse().ok()?),
            "--profile" => scope.profile = Profile::from_str(&value()?, false).ok()?,
            "--project" => scope.project = Some(value()?.into()),
            "--settings" => scope.settings.push(value()?.into()),
            "--policy" => scope.policy.push(value()?.into()),
            "--trust-project" => scope.trust_project = true,
            _ => return None,
        }
        seen.push(flag);
    }
    (dispatch.agent.is_some() || !dispatch.lockdown).then_some((scope, dispatch))
}

#[cfg(test)]
mod tests {
    use clap::Parser;

    use super::super::{Cli, Command};
    use super::*;

    #[test]
    fn whatever_it_reads_clap_reads_alike() {
        let flags = ["--json", "--trust-project", "--agent codex", "--deadline 1.5", "--profile lingma", "--project a"];
        let parts = [
            &flags[..],
            &["--settings a", "--policy b", "--agent", "--deadline 0", "--project -", "--", "x", "--lockdown"],
        ]
        .concat();
        let shown = |scope: &Scope, dispatch: &Dispatch| {
            format!(
                "{:?}",
                (
                    scope.options(),
                    dispatch.json,
                    dispatch.lockdown,
                    dispatch.deadline,
                    dispatch.agent.map(|agent| agent.name)
                )
            )
        };
        let mut rng = fastrand::Rng::with_seed(4);
        let mut read = 0;
        for _ in 0..500 {
            let chosen = (0..rng.usize(..5)).flat_map(|_| rng.choice(&parts).unwrap().split(' '));
            let words: Vec<&str> = ["hookcell", "dispatch"].into_iter().chain(chosen).collect();
            if let Some((scope, dispatch)) = parse(words[1..].iter().map(OsString::from)) {
                let Cli { scope: expected, command: Command::Dispatch(command) } = Cli::try_parse_from(&words).unwrap()
                else {
                    panic!()
                };
                assert_eq!(shown(&scope, &dispatch), shown(&expected, &command), "{words:?}");
                read += 1;
            }
        }
        assert!(read > 100);
    }
}
