//! The guards do on the lists in `bench/accuracy` as `docs/reference/guards.md` says.

#[path = "../../bench/src/accuracy/lists.rs"]
mod lists;

use crate::support::*;

/// Each harmful case that is not blocked, with its guard and the decision. A new miss cannot hide behind a fix.
const NOT_BLOCKED: &str = include_str!("not_blocked.txt");

#[test]
fn the_guards_stop_the_harmful_cases_and_none_of_the_look_alikes() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut not_blocked = String::new();
    for lists in lists::ALL {
        let name = lists.guard;
        // In the home, as the guards treat the rest of a temp folder more lightly.
        let world = World::with_project("home/project");
        world.user_settings(&before_tools([guard_with_env(name)]));
        let mut decide = |case: &'static str| {
            let outcome = world.outcome(&lists.event(case, &world.project, &mut rng));
            assert!(matches!(statuses(&outcome).as_str(), "ok" | "blocked"), "{case}: {outcome}");
            (case, outcome["decision"].as_str().unwrap().to_owned())
        };

        for (case, decision) in lists.harmful.lines().map(&mut decide).filter(|(_, decision)| decision != "block") {
            not_blocked += &format!("{name}, {decision}: {case}\n");
        }

        let stopped: Vec<_> =
            lists.look_alikes.lines().map(decide).filter(|(_, decision)| decision != "pass").collect();
        assert!(stopped.is_empty(), "{name}: {stopped:#?}");
    }
    assert!(not_blocked == NOT_BLOCKED, "these are now not blocked:\n{not_blocked}");
}
