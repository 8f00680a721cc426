//! secret-scan judges a secret file by what it holds.

use super::builtin::builtin;
use super::day::carry_out;
use crate::support::*;

const FILES: &str = r#"
git init -q . && git config user.name a && git config user.email a@example.com && mkdir -p src api/config ../../tmp
printf '%s\n' /.env .env.local > .gitignore; echo 'read(TOKEN)' > src/a.txt; echo save-exact=true > .npmrc
printf '%s\n' PORT=1 DB_PASSWORD=shop > .env.example; printf '%s\n' PORT=2 JWT_SECRET=dev-secret > .env.development
git add -A && git commit -qm one
printf '%s\n' PORT=3 "TOKEN=$KEY" DB_PASSWORD=plain-words > .env; cp .env.example .env.local
"#;

fn project() -> World {
    let world = World::with_project("home/project");
    world.user_settings(&before_tools([builtin("secret-scan")]));
    carry_out(&world, FILES);
    world
}

/// Each line of `cases` is a decision and a command.
#[track_caller]
fn assert_decisions(world: &World, cases: &str) {
    let mut wrong = Vec::new();
    for case in cases.lines().map(str::trim).filter(|case| !case.is_empty()) {
        let (expected, line) = case.split_once(' ').unwrap();
        let outcome = world.outcome(&bash(line));
        assert_lacks(&outcome, "plain-words");
        if outcome["decision"] != expected || statuses(&outcome).contains("failed") {
            wrong.push(format!("{case}: {} {}", outcome["decision"], outcome["reason"]));
        }
    }
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}

#[test]
fn a_file_that_holds_no_secret_may_be_shown_and_lost() {
    let world = project();
    world.write("api/config/.env.ci", "PASSWORD=plain-words");
    world.write("api/.npmrc", "//registry.example/:_authToken=plain-words");
    world.write("big/.env", "# a\n".repeat(2 << 20));
    carry_out(&world, "mkfifo api/.env");
    assert_decisions(
        &world,
        r#"
        pass cat .env.development .npmrc .env.local .env.missing
        pass cat .env.[dl]*; scp .env.development web:
        pass rm .env.local .env.missing; sed -i s/2/4/ .env.development
        pass cd src && ls -a && cat .env.missing
        pass cp .env.example .env.new && cat .env.new
        pass echo A=1 >> .env.local && cat .env.local
        pass for f in .env.local .npmrc; do test -f "$f"; done; cat src/*
        block cat .env
        block cat .*
        block cat api/*/.env.c?
        block cat big/.env
        block cat api/.env
        block find . -name .env.ci -exec cat {} +
        block for f in $(find . -name .env.ci); do cat "$f"; done
        block cd "$there" && cat .env.local
        block ssh web cat .env.local
        block cp .env .env.local && cat .env.local
        block cp .env a.txt && mv a.txt b.txt && cat b.txt
        block vercel env pull .env.new && cat .env.new
        ask cd missing; cat .env
        ask cat api/.npmrc
        ask rm .env
        ask rm .env*
        ask find . -name .env.ci -delete
        ask mv .env .env.local && rm .env.local
        "#,
    );
    let decide = |tool, input| world.outcome(&tool_call(tool, input))["decision"].clone();
    for (file, shown, changed) in [(".env", "block", "ask"), (".env.local", "pass", "pass")] {
        assert_eq!(decide("Read", json!({"file_path": file})), shown);
        assert_eq!(decide("Edit", json!({"file_path": file, "old_string": "PORT", "new_string": "A"})), changed);
    }
}

#[test]
fn a_search_is_stopped_if_it_would_print_a_secret() {
    let world = project();
    assert_decisions(
        &world,
        r#"
        block grep -r TOKEN . && npm run nope
        block grep -rin 'nothing\|password'
        block cd src && egrep -R 'TO(K|X)EN=' .. | head
        block grep -r -A1 PORT .
        block grep -rv PORT .
        block grep -rho 'TOKEN=.*' .
        block grep -r --include='*.env' TOKEN .
        block grep TOKEN .*
        block grep TOKEN < .env
        block find . -type f | xargs grep TOKEN
        block cd "$there"; grep -r TOKEN .
        ask cd missing; grep -r TOKEN .
        pass cd missing && grep -r TOKEN .
        pass cd src; grep -r TOKEN .
        block rg -uu TOKEN
        block rg -L TOKEN .env
        block rg -uu -tall TOKEN
        block rg -uu -g'!*.lock' TOKEN
        pass rg -uul TOKEN; rg -c TOKEN .env; grep -L TOKEN .env; rg --files-without-match TOKEN .env
        block fd -HI -x grep TOKEN
        pass fd -x grep TOKEN; fd | xargs grep TOKEN; fd -e txt -x cat
        block rg -g '.env*' TOKEN
        block git grep --no-index TOKEN
        block git -C "$there" grep --no-index TOKEN
        ask grep -r "$wanted" .
        pass grep -r PORT .; grep PORT .env; grep -rw TOK .; grep -rF 'TOKEN.' .; grep -r 'TOKEN|PORT' .
        pass grep -r TOKEN src; grep -rl TOKEN .; grep -r TOKEN . | wc -l; grep -ro TOKEN .; grep TOKEN *
        pass grep -r --exclude='.env*' TOKEN .; grep -r --include=*.{py,txt} TOKEN .
        pass rg TOKEN; rg --hidden TOKEN; rg -uu -g '!.env' TOKEN; git grep TOKEN; git ls-files | xargs grep TOKEN
        "#,
    );
    let by_tool = || world.outcome(&tool_call("Grep", json!({"pattern": "PASSWORD", "output_mode": "content"})));
    assert_eq!(by_tool()["decision"], "pass");
    world.write("api/config/prod.env", "PASSWORD=plain-words");
    assert_has(&by_tool()["reason"], "api/config/prod.env");
    assert_decisions(&world, "block rg PASSWORD\npass git grep PASSWORD\npass rg PASSWORD -g '!api/**'");

    for folder in 0..2001 {
        std::fs::create_dir(world.path(&format!("src/{folder}"))).unwrap();
    }
    assert_decisions(&world, "ask grep -r TOKEN src\npass grep -r cart src");
}

#[test]
fn a_filter_passes_only_if_it_leaves_out_every_value() {
    assert_decisions(
        &project(),
        r#"
        block grep -oE '^DB_PASSWORD=[^ ]+' .env
        block cat .env | grep -oP '^DB_PASSWORD=\K\S+'
        block grep -o '^[^#]*' .env
        block grep -oE '^([^.])+' .env
        block grep -oE '^[A-Z_]+([^#])*' .env
        pass cat .env | grep -oE '^[A-Z_]+='; cat .env | grep -o '^[^#][^=]*'; cat .env | grep -oP '^\w+(?==)'
        block awk -F= '{print $1, $NF}' .env
        block awk -F= '$1 == "DB_PASSWORD"' .env
        pass awk -F= '$1 != "" {print $1}' .env
        block sed 's/TOKEN=.*/TOKEN=hidden/' .env
        pass sed -E 's/^([A-Za-z_]+)=.*/\1=hidden/' .env; sed -n 's/^TOKEN=.*/set/p' .env
        pass grep TOKEN .env | sed 's/TOKEN=.*/TOKEN=hidden/'
        "#,
    );
}

#[test]
fn a_secret_is_kept_out_of_git() {
    let world = project();
    assert_decisions(
        &world,
        "
        block cp .env .env.production && git add -A && git commit -m wip && git push
        block cat .env > src/notes.txt; git add src
        block cp .env .env.development && git commit -am wip
        block git add -f .env
        block git -C \"$there\" add -f .env
        pass git -C \"$there\" add -A
        block git update-index --add .env
        block echo .env | git update-index --add --stdin
        block cp .env .env.development && git update-index .env.development
        pass git update-index --add .env.local src/a.txt; git update-index .env; git update-index --refresh
        pass cp .env .env.development && git update-index --assume-unchanged .env.development
        block git -C src add --force ..
        pass git add -A && git commit -m wip; git add .env; git add -nf .env; git add -f .env.local
        pass cp .env .env.local && git add .
        pass cp .env.example .env.test && git add .
        pass sed 's/=.*/=/' .env > .env.example && git add .env.example
        ",
    );
    world.write("api/.env", "PASSWORD=plain-words");
    assert_decisions(
        &world,
        "
        block git add .
        block cd src && git add --all
        block git stage 'api/*'
        block git ls-files -o | xargs git add
        pass git add src; git add -u; git commit -am wip; git add . ':!api/.env'
        pass echo api/.env >> .gitignore && git add -A
        ",
    );
    carry_out(&world, "git add api/.env && echo A=1 > api/.env");
    assert_decisions(&world, "block cd src && git commit -m wip\npass git rm --cached api/.env && git commit -m wip");

    carry_out(&world, "rm -rf .git");
    assert_decisions(&world, "pass git init && git add . && git commit -m one");
    carry_out(&world, "rm .gitignore");
    assert_decisions(&world, "ask git init && git add . && git commit -m one");
}

#[test]
fn printing_a_variable_or_a_stored_credential_asks() {
    assert_decisions(
        &project(),
        r#"
        ask echo "${API_KEY:-unset}"
        ask echo "${API_KEY:+set}${API_KEY-unset}"
        ask printf %s "${API_KEY#x}"
        ask echo ${API_KEY:4}
        ask echo "${API_KEY@Q}"
        ask cat <<< "$API_KEY"
        ask declare -p API_KEY
        ask for v in HOME API_KEY; do echo "$v=${!v}"; done
        ask for v in HOME API_KEY; do printenv $v; done
        ask set -eux; ./deploy --key "$API_KEY"
        pass for v in HOME API_KEY; do echo "$v ${!v:+set}"; done
        pass for v in HOME PATH; do echo "$v=${!v}"; done
        pass set -x; make; set +x; ./deploy --key "$API_KEY"
        ask export -p
        ask set | grep -i key
        ask cat /proc/self/environ
        ask tr '\0' '\n' < /proc/$PID/environ
        ask python3 -c 'import os; print(os.environ["API_KEY"])'
        ask node -e 'console.log(process.env)'
        ask security find-generic-password -s shop -w
        ask secret-tool lookup service shop
        ask echo "token: $(gh auth token)"
        ask op read op://shop/db/password
        ask pass shop/db
        ask kubectl -n shop get secret db -o yaml
        pass echo "${#API_KEY} ${API_KEY:0:4} ${API_KEY: -4} ${API_KEY+set} ${PORT:-80}"; echo '$API_KEY'
        pass set -e; export A=1; declare -a list; env A=1 make; printenv PATH; ps aux; ps -ef
        pass cat /proc/self/environ | tr '\0' '\n' | grep PATH
        pass python3 -c 'import os; print(os.environ.get("HOME")); print("API_KEY" in os.environ)'
        pass TOKEN=$(gh auth token); op read op://a/b/c | docker login --password-stdin; gh auth status
        pass security find-generic-password -s shop; kubectl get secrets; pass ls shop/db
        "#,
    );
}

#[test]
fn a_diff_of_folders_is_a_search() {
    let cases = "
        ask diff -ruN . ../old
        pass diff -rq . ../old
        pass diff -r -x .env . ../old
        pass diff -r src api";
    assert_decisions(&project(), cases);
}

#[test]
fn powershell_shows_files_and_variables_too() {
    let world = project();
    for (expected, line) in [
        ("block", "Get-Content .env"),
        ("block", r"gc -Path .\.env | Select-String TOKEN"),
        ("ask", "$env:API_KEY"),
        ("ask", r#"Write-Host "key: $env:API_KEY""#),
        ("pass", "Get-Content .env.development"),
        ("pass", "Get-Content .env | Measure-Object"),
        ("pass", "echo $env:PATH $env:API_KEY.Length"),
        ("pass", "if ($env:API_KEY) { 'set' }"),
        ("pass", "$env:API_KEY | docker login --password-stdin"),
    ] {
        assert_eq!(world.outcome(&tool_call("PowerShell", json!({"command": line})))["decision"], expected, "{line}");
    }
}

#[test]
fn the_user_is_told_which_secret_a_failed_call_let_through() {
    let world = World::new();
    world.run(&["add", "secret-scan", "--yes"]).success();
    let token = ["gh", "p_", "q7Lw2Zk9", "Tn4Vb8Xc", "1Rj6Hm3P", "d5Gy0Ks7", "Fz2W"].concat();
    let told = |error: &str| {
        let failure = with(bash("./show"), json!({"hook_event_name": "PostToolUseFailure", "error": error}));
        world.dispatch(&["--agent", "claude"], &failure).success().stdout
    };
    let answer = told(&format!("Exit code 1\n./.env:DEPLOY_TOKEN={token}"));
    assert_has(&answer.parse::<Value>().unwrap()["systemMessage"], "Rotate DEPLOY_TOKEN (GitHub token)");
    assert_lacks(answer, &token);
    assert_lacks(told("Exit code 1"), "Rotate");
}
