//! Each answer about a file that the kernel would not have given hinders the command.

use std::fs;

use hookcell_sandbox::confine::Effects;
use hookcell_sandbox::{Denial, Heard, Refusal, Refusals, Scripts};
use serde_json::json;

use crate::commands::{run, run_with};
use crate::scene::Scene;

fn denials(heard: &Heard) -> Vec<Denial> {
    let denial = |refusal: &Refusal| if let Refusal::File { why, .. } = refusal { Some(*why) } else { None };
    heard.hindering.iter().filter_map(denial).collect()
}

#[tokio::test]
async fn whatever_differs_from_the_kernel_hinders() {
    for (line, expected) in [
        ("cat out/a.secret", Some(Denial::Secret)),
        ("test -r ~/vault/a", Some(Denial::Secret)),
        ("cat out/missing.secret ~/missing", None),
        ("ls ~/closed", Some(Denial::NotReadable)),
        ("cat ~/.cache/verdict", Some(Denial::NotReadable)),
        ("perl -e 'rename q(out/d), q(out/e)'", None),
        ("perl -e 'rename q(out/d), q(out/tool)'", Some(Denial::FolderMove)),
        ("mv out/d $TMPDIR/e", None),
        ("mv out/d out/e", None),
        ("ln out/d/a $TMPDIR/a", Some(Denial::Link)),
        ("ln -s a out/link", Some(Denial::Link)),
        ("perl -e 'truncate q(out/d/a), 2**40'", Some(Denial::WriteLimit)),
        ("perl -e 'open F, q(>out/a); truncate F, 2**40'", Some(Denial::WriteLimit)),
        ("perl -e 'open F, q(>out/a); sysseek F, 2**29, 0; syswrite F, 1'", Some(Denial::WriteLimit)),
        ("perl -e 'open F, q(>out/a); sysseek F, 2**27, 1 for 1..3; syswrite F, 1'", Some(Denial::WriteLimit)),
        ("perl -e 'open F, q(>out/a); sysseek F, 2**16, 1 for 0..2**12; syswrite F, 1'", Some(Denial::WriteLimit)),
        ("python3 -Ic 'import os; os.pwrite(os.open(\"out/d/a\", 1), b\"a\", 2**33)'", Some(Denial::WriteLimit)),
        ("perl -e 'open F, q(>out/a); sysseek F, 2**21, 1; sysseek F, -1, 1; syswrite F, 1'", None),
        ("perl -e 'open F, q(<out/d/a); sysseek F, 2**40, 0'", None),
        ("cd $TMPDIR; mkdir -p $(printf 'a/%.0s' {1..130})", Some(Denial::LongPath)),
        ("cat $(printf 'a%.0s' {1..300})", None),
        ("mkdir later; cp /bin/true later; later/true", Some(Denial::NewProgram)),
        ("cp /bin/true out; out/true", None),
        ("grep -q pw ~/.pyenv/pip.conf", Some(Denial::Secret)),
        ("wc ~/.pyenv/pip.conf", Some(Denial::Secret)),
        ("echo ~/.pyenv/pip.conf | tr '\\n' '\\0' | wc --files0-from=-", None),
    ] {
        let scene =
            Scene::with(&["out/a.secret", "out/d/a", "~/vault/a", "~/closed/a", "~/.cache/verdict", "~/.pyenv/a"]);
        fs::write(scene.path("~/.pyenv/pip.conf"), "index-url = https://me:pw@h.example").unwrap();
        let (_, heard) = run(&scene, json!({"write": ["out", "later"]}), Effects::Lasting, line).await;
        assert_eq!(denials(&heard).first().copied(), expected, "{line}: {:?}", heard.hindering);
    }
}

#[test]
fn past_the_limit_each_kind_of_refusal_is_still_heard() {
    let refusals = Refusals::default();
    let file = |path: &str, why| Refusal::File { path: path.into(), why, grant: None };
    (0..10_050).for_each(|number| refusals.note(file(&format!("/p/logs/{number}"), Denial::NotReadable)));
    refusals.note(file("/p/src/a", Denial::NotReadable));
    refusals.note(file("/p/key", Denial::Secret));
    refusals.note(Refusal::LookUp);
    let last = [Refusal::LookUp, file("/p", Denial::NotReadable), file("/p/key", Denial::Secret)];
    assert_eq!(refusals.take().hindering[10_000..], last);
}

#[tokio::test]
async fn the_files_that_a_command_reads_beside_its_script_are_noted() {
    let scene = Scene::with(&["hooks/main", "hooks/lib/used", "hooks/unused", "data"]);
    let scripts = Scripts { files: vec![scene.path("hooks/main")], chosen_by: None };
    let line = "ls hooks; cat hooks/lib/used data hooks/lib/used";
    let (_, heard) = run_with(&scene, json!({"read": ["."]}), Effects::Lasting, line, &scripts).await;
    assert_eq!(heard.own_files_read, [scene.path("hooks/lib/used")]);
}
