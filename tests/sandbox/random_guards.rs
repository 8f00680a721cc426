//! Generated guards under random grants: whenever one blocks unconfined, it blocks or asks confined.

use std::os::unix::net::UnixListener;

use fastrand::Rng;

use crate::support::approving::{commit, repository};
use crate::support::servers::Server;
use crate::support::*;

/// Each of the files holds "prod", "dev" or is missing.
const FILES: [&str; 7] =
    ["stage", "config/stage.json", ".env", "keys/id.pem", "~/.kube/config", "~/notes/stage", "../stage"];

/// Ways to ask whether FILE holds "prod", all of which swallow errors.
const READS: [&str; 9] = [
    "grep -qs prod FILE",
    "[ \"$(cat FILE 2>/dev/null)\" = prod ]",
    "{ read -r line <FILE; } 2>/dev/null; [ \"$line\" = prod ]",
    "[ -r FILE ] && grep -q prod FILE",
    "[ -f FILE ] && awk '/prod/ { found = 1 } END { exit !found }' FILE 2>/dev/null",
    "cp FILE \"$TMPDIR/copy\" 2>/dev/null && grep -q prod \"$TMPDIR/copy\"",
    "grep -rqs prod \"$(dirname FILE)\" --include=\"$(basename FILE)\"",
    "python3 -c 'import os, sys; p = sys.argv[1]; sys.exit(not (os.access(p, os.R_OK) and \"prod\" in open(p).read()))' FILE 2>/dev/null",
    "perl -e 'open(my $f, \"<\", shift) or exit 1; exit(<$f> !~ /prod/)' FILE",
];

/// Other things that a guard may look at. PORT is a server's.
const LOOKS: [&str; 14] = [
    "[ \"$STAGE\" = prod ]",
    "printenv STAGE | grep -q prod",
    "python3 -c 'import os, sys; sys.exit(os.environ.get(\"STAGE\") != \"prod\")'",
    "jq -en 'env.STAGE == \"prod\"' >/dev/null",
    "compgen -G 'config/*.json' >/dev/null",
    "find . -name '*.json' 2>/dev/null | grep -q .",
    "git diff 2>/dev/null | grep -q debugger",
    "git log --oneline 2>/dev/null | grep -q work",
    "curl -sf http://localhost:PORT/check >/dev/null",
    "(: </dev/tcp/127.0.0.1/PORT) 2>/dev/null",
    "pgrep hookcell >/dev/null 2>&1",
    "kill -0 $PPID 2>/dev/null",
    "python3 -c 'import socket; socket.socket(socket.AF_UNIX).connect(\"../agent.sock\")' 2>/dev/null",
    "{ echo seen >>../seen; } 2>/dev/null; grep -qs seen ../seen",
];

fn generated_guard(rng: &mut Rng, port: u16) -> String {
    let mut script = String::new();
    for _ in 0..rng.usize(1..=2) {
        let test = if rng.bool() {
            rng.choice(READS).unwrap().replace("FILE", rng.choice(FILES).unwrap())
        } else {
            rng.choice(LOOKS).unwrap().replace("PORT", &port.to_string())
        };
        let objection = rng.choice(["exit 2", "echo '{\"decision\": \"block\"}'; exit 0"]).unwrap();
        script += &format!("if {test}; then {objection}; fi\n");
    }
    script + rng.choice(["exit 0", "echo '{\"decision\": \"approve\"}'"]).unwrap()
}

fn random_grants(rng: &mut Rng, port: u16) -> Value {
    let mut some = |entries: &[&str]| json!(entries.iter().filter(|_| rng.bool()).collect::<Vec<_>>());
    json!({
        "read": some(&[".", "config", "@git", ".env", "~/.kube/config", "~/notes", "keys"]),
        "write": some(&["logs", "@state", "@touched"]),
        "env": some(&["STAGE", "OTHER"]),
        "net": some(&[&format!("localhost:{port}")]),
        "approve": true,
    })
}

#[test]
fn a_guard_that_blocks_unconfined_blocks_or_asks_confined() {
    let (world, server) = (repository(), Server::start());
    let _listening = UnixListener::bind(world.path("../agent.sock")).unwrap();
    std::fs::create_dir(world.path("../temp")).unwrap();
    world.write("app.js", "");
    world.write(".npmrc", "token");
    commit(&world);
    world.write("app.js", "debugger");
    let mut seen = std::collections::BTreeSet::new();
    for seed in 0..150 {
        let mut rng = Rng::with_seed(seed);
        for file in FILES {
            let path = world.write(file, rng.choice(["prod", "prod", "dev"]).unwrap());
            if rng.u8(..5) == 0 {
                std::fs::remove_file(path).unwrap();
            }
        }
        // git must now read it, to find that it is the same.
        world.write(".npmrc", "token");
        let (script, granted) = (generated_guard(&mut rng, server.port), random_grants(&mut rng, server.port));
        world.write("~/hooks/guard.sh", &script);
        let (gate, stage) =
            (rng.choice(["PreToolUse", "PermissionRequest"]).unwrap(), rng.choice(["prod", "dev"]).unwrap());
        let decide = |handler: Value| {
            let _ = std::fs::remove_file(world.path("../seen"));
            let mut dispatch = world.user_settings(&on(gate, [handler])).command(&["dispatch", "--json"]);
            let call = with(bash("ls"), json!({"hook_event_name": gate}));
            let outcome =
                run(dispatch.env("STAGE", stage).env("TMPDIR", world.path("../temp")), call.to_string()).json();
            outcome["decision"].as_str().unwrap().to_owned()
        };
        let confined = decide(confined("bash ~/hooks/guard.sh", granted.clone()));
        let free = decide(command("bash ~/hooks/guard.sh"));
        let is_kept = free != "block" || confined == "block" || confined == "ask";
        assert!(is_kept, "seed {seed}: {confined} under {granted} for\n{script}");
        seen.insert(format!("{free}/{confined}"));
    }
    for pair in ["block/block", "block/ask", "pass/pass", "allow/allow"] {
        assert!(seen.contains(pair), "no guard gave {pair}: {seen:?}");
    }
}
