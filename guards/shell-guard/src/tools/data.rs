//! Frameworks that reset a database, and container tools that remove stored data.

use super::{ANY_WORDS, Table, ToolRun, run};
use crate::finding::Finding;
use crate::guard::Call;
use crate::rules;

const RESET_HARM: &str = "would drop or empty the application's database";
const RESET_ADVICE: &str = "Apply a migration that keeps the data, or have the user run it after a backup.";

const RAILS: &[&str] = &["rails", "rake"];
const DJANGO: &[&str] = &["manage.py", "django-admin", "django"];
const DOCKER: &[&str] = &["docker", "podman", "nerdctl", "finch"];
const COMPOSE: &[&str] = &["docker-compose", "podman-compose", "sail"];
const VOLUMES: &[&str] = &["-v", "--volumes", "--volume"];

#[rustfmt::skip]
pub const TABLES: &[Table] = &[
    Table { rule: rules::DATABASE_RESET, harm: RESET_HARM, advice: RESET_ADVICE, patterns: &[
        run(&["prisma"], &[&["migrate"], &["reset"]]),
        run(&["prisma"], &[&["db"], &["push"]]).with(&["--force-reset", "--accept-data-loss"]),
        run(&["drizzle-kit"], &[&["push", "push:*"]]).with(&["--force"]),
        run(&["supabase"], &[&["db"], &["reset"]]),
        run(&["supabase"], &[&["migration", "migrations"], &["down"]]),
        run(&["sequelize", "sequelize-cli"], &[&["db:drop", "db:migrate:undo:all", "db:seed:undo:all"]]),
        run(&["typeorm*"], &[&["schema:drop"]]),
        run(&["mikro-orm*"], &[&["schema:drop", "schema:fresh"]]).with(&["-r", "--run"]),
        run(&["mikro-orm*", "ace"], &[&["migration:fresh", "migration:refresh", "migration:reset", "db:wipe", "db:truncate"]]),
        run(&["payload"], &[&["migrate:fresh", "migrate:refresh", "migrate:reset"]]),
        run(&["knex"], &[&["migrate:rollback"]]).with(&["--all"]),
        run(&["convex"], &[&["import"]]).with(&["--replace", "--replace-all"]),
        run(RAILS, &[ANY_WORDS, &[
            "db:drop*", "db:reset*", "db:purge*", "db:setup", "db:schema:load*", "db:structure:load", "db:migrate:reset",
            "db:truncate_all", "db:seed:replant",
        ]]),
        run(DJANGO, &[&["flush", "reset_db", "reset_schema"]]),
        run(DJANGO, &[&["migrate"], &["*"], &["zero"]]).unless(&["--fake", "--plan"]),
        run(&["alembic"], &[&["downgrade"], &["base"]]).unless(&["--sql"]),
        run(&["flask"], &[&["db"], &["downgrade"], &["base"]]).unless(&["--sql"]),
        run(&["airflow"], &[&["db"], &["reset"]]),
        run(&["artisan"], &[&["migrate:fresh", "migrate:refresh", "migrate:reset", "db:wipe"]]),
        run(&["console"], &[&["doctrine:database:drop", "doctrine:schema:drop", "d:d:d"]]).with(&["-f", "--force"]),
        run(&["console"], &[&["doctrine:fixtures:load"]]).unless(&["--append"]),
        run(&["wp"], &[&["db", "site"], &["reset", "drop", "clean", "empty"]]),
        run(&["drush"], &[&["sql:drop", "sql-drop", "site:install", "site-install", "si"]]),
        run(&["mix"], &[ANY_WORDS, &["ecto.reset", "ecto.drop", "ash.reset"]]),
        run(&["mix"], &[&["ecto.rollback"]]).with(&["--all"]),
        run(&["ef", "dotnet-ef"], &[&["database"], &["drop"]]),
        run(&["ef", "dotnet-ef"], &[&["database"], &["update"], &["0"]]),
        run(&["flyway"], &[ANY_WORDS, &["clean"]]),
        run(&["liquibase"], &[&["drop-all", "dropAll"]]),
        run(&["mvn", "mvnw", "gradle", "gradlew"], &[ANY_WORDS, &["flyway:clean", "flywayClean", "liquibase:dropAll"]]),
        run(&["sqlx", "diesel"], &[&["database", "db"], &["reset", "drop"]]),
        run(&["sea-orm-cli"], &[&["migrate"], &["fresh", "refresh", "reset"]]),
        run(&["dbmate", "migrate"], &[&["drop"]]),
        run(&["migrate"], &[&["down"]]).with(&["-all", "--all"]),
        run(&["goose"], &[ANY_WORDS, &["reset"]]),
        run(&["atlas"], &[&["schema"], &["clean"]]),
        run(&["heroku"], &[&["pg:reset", "pg:copy", "pg:backups:restore"]]),
        run(&["pg_restore"], &[]).with(&["-c", "--clean"]).unless(&["-l", "--list", "-f", "--file"]),
        run(&["mongorestore"], &[]).with(&["--drop"]).unless(&["--dryRun"]),
        run(&["pg_dropcluster", "pg_resetwal"], &[]).unless(&["-n"]),
    ] },
    Table {
        rule: rules::CONTAINER_VOLUMES,
        harm: "would delete volumes, with the databases and uploads in them",
        advice: "Stop or recreate the containers and keep their volumes.",
        patterns: &[
            run(DOCKER, &[&["compose"], &["down", "rm"]]).with(VOLUMES),
            run(COMPOSE, &[&["down", "rm"]]).with(VOLUMES),
            run(DOCKER, &[&["compose"], &["up"]]).with(&["-V", "--renew-anon-volumes"]),
            run(COMPOSE, &[&["up"]]).with(&["-V", "--renew-anon-volumes"]),
            run(DOCKER, &[&["volume"], &["rm", "remove", "prune"]]),
            run(DOCKER, &[&["system"], &["prune"]]).with(&["--volumes"]),
            run(DOCKER, &[&["rm"]]).with(VOLUMES),
            run(DOCKER, &[&["container"], &["rm", "remove"]]).with(VOLUMES),
            run(&["supabase"], &[&["stop"]]).with(&["--no-backup"]),
            run(&["ddev"], &[&["delete"]]).unless(&["images"]),
            run(&["lando"], &[&["destroy"]]),
        ],
    },
    Table {
        rule: rules::CONTAINER_PRUNE,
        harm: "would remove containers or images of every project on this machine",
        advice: "Remove this project's own by name.",
        patterns: &[
            run(DOCKER, &[&["system", "container"], &["prune"]]).unless(&["--filter"]),
            run(DOCKER, &[&["image"], &["prune"]]).with(&["-a", "--all"]).unless(&["--filter"]),
            run(DOCKER, &[&["rm", "rmi"], &["$(docker ps -*q)", "$(docker ps -qa)", "$(docker images -*q)"]]),
            run(&["podman"], &[&["rm", "rmi"]]).with(&["-a", "--all"]),
        ],
    },
    Table {
        rule: rules::CONTAINER_MACHINE,
        harm: "would delete a virtual machine or a local cluster with all its data",
        advice: "Stop or restart it instead.",
        patterns: &[
            run(&["podman"], &[&["system", "machine"], &["reset", "rm"]]),
            run(&["minikube", "colima", "limactl", "kind", "multipass", "lxc", "incus", "orb", "orbctl"], &[&["delete", "purge"]]),
            run(&["k3d"], &[&["cluster"], &["delete"]]),
            run(&["vagrant", "qm", "pct"], &[&["destroy"]]),
            run(&["virsh"], &[&["undefine", "vol-delete", "vol-wipe"]]),
            run(&["VBoxManage"], &[&["unregistervm"]]).with(&["--delete", "--delete-all"]),
            run(&["wsl"], &[]).with(&["--unregister"]),
        ],
    },
];

/// Programs that run a task which the project names.
const TASK_RUNNERS: &[&str] =
    &["npm", "pnpm", "yarn", "bun", "make", "just", "task", "composer", "mise", "poe", "deno"];

/// The variables with which frameworks choose their environment.
const ENVIRONMENTS: &[&str] = &["RAILS_ENV=test", "MIX_ENV=test"];

/// A test database is made to be reset. Only Rails and Phoenix always keep it apart.
pub fn is_for_tests(call: Call<'_>, table: &Table) -> bool {
    let assigned_outside = call.ancestors().flat_map(|command| &command.assignments);
    let mut words = call.command.assignments.iter().chain(&call.command.args).chain(assigned_outside);
    table.rule.id == rules::DATABASE_RESET.id && words.any(|word| ENVIRONMENTS.contains(&word.text()))
}

/// A task such as `npm run db:reset` or `make drop-db`, whose name says what it does.
pub fn resetting_task(call: Call<'_>, tool: ToolRun<'_>) -> Option<Finding> {
    if !TASK_RUNNERS.contains(&tool.name) {
        return None;
    }
    let task = tool
        .args
        .iter()
        .map(|arg| arg.text())
        .find(|text| !text.starts_with('-') && !matches!(*text, "run" | "run-script" | "task"))?;
    let says = |words: &[&str]| task.split([':', '-', '_']).any(|part| words.contains(&part));
    let is_forced_push = says(&["push"]) && tool.has_any(&["--force", "--force-reset", "--accept-data-loss"]);
    let resets = says(&["reset", "drop", "wipe", "nuke", "fresh", "destroy", "truncate"]) || is_forced_push;
    let is_on_data = says(&["db", "database", "migrate", "prisma", "supabase"]) && !says(&["test", "e2e"]);
    let is_dry_run = tool.is_dry_run() || (call.name == "make" && tool.has_any(&["-n"]));
    (resets && is_on_data && !is_dry_run).then(|| Finding::new(rules::DATABASE_RESET, RESET_HARM, RESET_ADVICE))
}
