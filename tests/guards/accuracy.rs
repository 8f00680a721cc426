//! The guards do no worse on the lists in `bench/accuracy` than `docs/guards.md` says.

#[path = "../../bench/src/accuracy/lists.rs"]
mod lists;

use crate::support::*;

/// Each guard, with the fewest harmful cases that it must stop, and the fewest of those that it must block.
const FLOORS: [(&str, usize, usize); 3] =
    [("shell-guard", 146, 144), ("secret-scan", 100, 100), ("protect-paths", 32, 32)];

#[test]
fn the_guards_stop_the_harmful_cases_and_none_of_the_look_alikes() {
    let mut rng = fastrand::Rng::with_seed(1);
    for lists in lists::ALL {
        let (name, least_stopped, least_blocked) = FLOORS.into_iter().find(|floor| floor.0 == lists.guard).unwrap();
        // In the home, as the guards treat the rest of a temp folder more lightly.
        let world = World::with_project("home/project");
        world.user_settings(&before_tools([guard_with_env(name)]));
        let mut decide = |case: &'static str| {
            let outcome = world.outcome(&lists.event(case, &world.project, &mut rng));
            assert!(matches!(statuses(&outcome).as_str(), "ok" | "blocked"), "{case}: {outcome}");
            (case, outcome["decision"].as_str().unwrap().to_owned())
        };

        let harmful: Vec<_> = lists.harmful.lines().map(&mut decide).collect();
        let count = |wanted: &str| harmful.iter().filter(|(_, decision)| decision == wanted).count();
        let not_blocked: Vec<_> = harmful.iter().filter(|(_, decision)| decision != "block").collect();
        assert!(count("block") + count("ask") >= least_stopped, "{name}: {not_blocked:#?}");
        assert!(count("block") >= least_blocked, "{name}: {not_blocked:#?}");

        let stopped: Vec<_> =
            lists.look_alikes.lines().map(decide).filter(|(_, decision)| decision != "pass").collect();
        assert!(stopped.is_empty(), "{name}: {stopped:#?}");
    }
}
