//! The limits on paths, descriptors and writes.

use super::*;

on_both_kinds!(links_cannot_stretch_a_path_past_the_limits,);

fn links_cannot_stretch_a_path_past_the_limits(kind: Kind) {
    const TOO_LONG: &str = "error: InvalidFilename";
    let world = world_with(kind, &["a", "d/a"]);
    world.symlink("deep", format!("none{}", "/x".repeat(200)));
    world.symlink("long", format!("none/{}", "x".repeat(4000)));
    world.symlink("winding", format!("{}a", "d/../".repeat(400)));
    world.symlink("fine", format!("{}a", "d/../".repeat(40)));
    #[rustfmt::skip]
    expect(&world, json!({"read": ["."]}), json!([
        [["read", "deep"], TOO_LONG], [["read", format!("long/{}", "x".repeat(200))], TOO_LONG, MISSING],
        [["read", "winding"], TOO_LONG], [["read", "fine"], "a"],
    ]));
}

#[test]
fn guests_leave_half_of_the_descriptors_free() {
    let world = world_with(Kind::Component, &["d/a"]);
    // A listing takes two.
    for (step, held) in [(json!(["hold-open", "d/a"]), "100"), (json!(["hold-listings", "d"]), "50")] {
        world.user_settings(&before_tools([with(probe(json!([step])), json!({"capabilities": {"read": ["."]}}))]));
        let limited = ["-c", "ulimit -n 200 && exec \"$0\" dispatch --json", BINARY];
        assert_eq!(results(&run(world.program("sh").args(limited), bash("ls").to_string()).json()), [held]);
    }
}

#[test]
fn file_limits_are_exact() {
    let world = world_with(Kind::Component, &["a", "many/a"]);
    for (cases, limit) in [
        (json!([[["hold-open", "a"], "256"]]), "256 open files"),
        (json!([[["hold-listings", "many"], "256"]]), "256 open files"),
        (json!([[["write-mibs", "big"], "256"], [["remove", "big"], "ok"]]), "256 MiB written"),
        (json!([[["set-len", "big", 1_u64 << 40], "error: QuotaExceeded"], [["set-len", "big", 9], "ok"]]), "256 MiB"),
        (
            json!([[["write-at", "big", 1_u64 << 40], "error: Uncategorized"], [["write-at", "big", 9], "ok"]]),
            "256 MiB",
        ),
        (json!([[["create-many", "many"], "10000"], [["mkdir-many", "."], "0"]]), "10,000 files"),
    ] {
        assert_has(expect(&world, json!({"write": ["."]}), cases), limit);
    }
}
