//! Database clients, and the text that they are given to run.

use guard_common::says;
use hookcell_sdk::shell::{Options, Stdin, Word};

use crate::finding::Finding;
use crate::guard::Call;
use crate::rules;
use crate::sql;

#[rustfmt::skip]
const SQL_CLIENTS: &[&str] = &[
    "psql", "pgcli", "mysql", "mariadb", "mycli", "mysqlsh", "sqlite", "sqlite3", "litecli", "duckdb", "sqlcmd", "osql",
    "isql", "sqlplus", "clickhouse", "clickhouse-client", "cockroach", "cqlsh", "snowsql", "snow", "bq", "usql",
    "trino", "presto", "beeline", "hive", "spark-sql", "turso", "wrangler", "supabase", "prisma", "Invoke-Sqlcmd",
];

const OTHER_CLIENTS: &[&str] =
    &["dropdb", "mysqladmin", "mariadb-admin", "mongo", "mongosh", "redis-cli", "valkey-cli"];

/// Programs that reach a database elsewhere, and name its client among their arguments.
const TUNNELS: &[&str] = &["ssh", "railway"];

const EXECUTING_CALLS: &[&str] = &["execute", "executescript", "query", "exec", "executeRawUnsafe"];
const DROPPING_CALLS: &[&str] =
    &["drop_all", "dropDatabase", "drop_database", "delete_collection", "flushall", "flushdb"];
const MAX_INLINE_STATEMENT: usize = 1024;

const MONGO_DROPS: &[&str] = &[".dropDatabase(", ".drop(", ".deleteMany({})"];

pub fn check(call: Call<'_>) -> Option<Finding> {
    let args = call.command.args.as_slice();
    if call.command.is_interpreter() {
        return inline_code(call);
    }
    if !call.command.is_carrier() && !TUNNELS.contains(&call.name) {
        return client(call, call.name, args);
    }
    // A container is often named after its client, so both the first and the last such word may be the program.
    let is_client =
        |word: &Word| word.file_name().is_some_and(|name| SQL_CLIENTS.contains(&name) || OTHER_CLIENTS.contains(&name));
    let starts = [args.iter().position(is_client)?, args.iter().rposition(is_client)?];
    call.worst(starts.into_iter().filter_map(|at| client(call, args[at].file_name()?, &args[at + 1..])))
}

/// Statements that inline code hands to a driver, and the calls of libraries that drop everything.
fn inline_code(call: Call<'_>) -> Option<Finding> {
    let calls = || call.command.inline_calls();
    if calls().any(|inline| inline.rest.starts_with("(':memory:") || inline.rest.starts_with("(\":memory:")) {
        return None;
    }
    let mut findings = Vec::new();
    for inline in calls() {
        if inline.is_one_of(DROPPING_CALLS)
            || (inline.is_one_of(&["deleteMany", "delete_many"]) && has_no_filter(inline.rest))
        {
            findings.push(drops_data());
        } else if inline.is_one_of(EXECUTING_CALLS)
            && let Some(statement) = first_string(inline.rest)
            && call.may_read(statement.len())
        {
            findings.extend(sql::check(statement, false));
        }
    }
    // Such code often works on a database that it has just made.
    call.worst(findings.into_iter().map(Finding::into_question))
}

fn has_no_filter(arguments: &str) -> bool {
    arguments.starts_with("()") || arguments.starts_with("({})")
}

/// The string in `("text"`, if it is short.
fn first_string(arguments: &str) -> Option<&str> {
    let text = arguments.strip_prefix('(')?;
    let text = text[..text.floor_char_boundary(MAX_INLINE_STATEMENT)].trim_start_matches("text(");
    let quote = text.chars().next().filter(|quote| matches!(quote, '"' | '\'' | '`'))?;
    Some(text.trim_start_matches(quote).split_once(quote)?.0)
}

fn drops_data() -> Finding {
    Finding::new(rules::DATABASE_DROP, "would drop stored data for good", "Have the user run it, after a backup.")
}

/// Judges a run of the program `name` that has the input of `call`.
fn client(call: Call<'_>, name: &str, args: &[Word]) -> Option<Finding> {
    if says(args, &["--help", "--version", "--dry_run"]) {
        return None;
    }
    if SQL_CLIENTS.contains(&name) && !says(args, &[":memory:"]) {
        let is_mysql = name.starts_with("my") || name == "mariadb";
        return call.worst(texts(call, args).flat_map(|text| sql::check(text, is_mysql)));
    }
    let is_dropping = match name {
        "dropdb" => !args.is_empty() || call.command.hidden_args,
        "mysqladmin" | "mariadb-admin" => says(args, &["drop"]),
        "redis-cli" | "valkey-cli" => flushes_redis(call, args),
        "mongo" | "mongosh" => texts(call, args).any(|text| MONGO_DROPS.iter().any(|drop| text.contains(drop))),
        _ => false,
    };
    is_dropping.then(drops_data)
}

fn flushes_redis(call: Call<'_>, args: &[Word]) -> bool {
    let operands = Options::parse_leading(args, "h= p= a= n= u= s= user= pass=").operands;
    let mut commands: Vec<&str> = input(call).into_iter().flat_map(str::lines).collect();
    commands.extend(operands.first().map(Word::text));
    commands.iter().any(|command| matches!(command.trim().to_ascii_lowercase().as_str(), "flushall" | "flushdb"))
}

/// Clients differ in how they take statements, and no host or database name reads as one. So every argument counts.
fn texts<'a>(call: Call<'a>, args: &'a [Word]) -> impl Iterator<Item = &'a str> {
    args.iter().map(|arg| without_option(arg.text())).chain(input(call))
}

/// The statement in `--command=statement` or `-estatement`.
fn without_option(text: &str) -> &str {
    match text.strip_prefix("--") {
        Some(long) if !long.starts_with(' ') => long.split_once('=').map_or("", |(_, value)| value),
        None if text.starts_with('-') => text.split_once(['c', 'e', 'q', 'Q']).map_or("", |(_, value)| value),
        _ => text,
    }
}

/// The text that reaches it from heredocs, and from `echo` and `printf` further up the pipe or in substitutions.
fn input(call: Call<'_>) -> Vec<&str> {
    let mut texts = Vec::new();
    for command in call.script().sources(call.command).into_iter().chain([call.command]) {
        if !call.may_read(size_of_val(command.args.as_slice())) {
            break;
        }
        if let Stdin::Text(text) = &command.stdin {
            texts.push(text.text());
        }
        if matches!(command.name(), Some("echo" | "printf")) {
            texts.extend(command.args.iter().map(Word::text));
        }
    }
    if let (Stdin::Pipe(_), Some(piped)) = (&call.command.stdin, &call.command.input) {
        texts.push(piped.text());
    }
    texts.retain(|text| call.may_read(text.len()));
    texts
}
