//! The command line. Each command has a file; they print, and leave the deciding to the library.

mod add;
mod allow;
mod build;
mod check;
mod completions;
mod confine;
mod consent;
mod describe;
mod destination;
mod dispatch;
mod doctor;
mod explain;
mod help;
mod inspect;
mod install;
mod internal;
mod list;
mod lockdown;
mod log;
mod new;
mod packages;
mod pause;
mod policy;
mod prepare;
mod quick;
mod remove;
mod replay;
mod scan;
mod schema;
mod scope;
mod selection;
mod serve;
mod setup;
mod terminal;
mod test;
mod time;
mod trace;
mod trust;
mod trust_central;
mod trust_hosted;
mod trust_pins;

use std::process::{ExitCode, Termination};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{CommandFactory, Parser, Subcommand};

use crate::agents::Agent;
use crate::backend::wasm::compiler;
use crate::os::executor::{self, block_on, interrupted};
use crate::runtime::background;

/// What a command could not do. Its text names the input, the cause and the fix.
type Error = Box<dyn std::error::Error>;
type Result<T = ExitCode> = std::result::Result<T, Error>;

/// Runs the lifecycle hooks of coding agents, as shell commands or sandboxed WebAssembly.
#[derive(Parser)]
#[command(name = "hookcell", version, max_term_width = 100)]
struct Cli {
    #[command(flatten)]
    scope: scope::Scope,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Setup(setup::Setup),
    Dispatch(dispatch::Dispatch),
    List(list::List),
    Check(check::Check),
    Scan(scan::Scan),
    Install(install::Install),
    Uninstall(install::Uninstall),
    Doctor(doctor::Doctor),
    Serve(serve::Serve),
    Trust(trust::Trust),
    Policy(policy::Policy),
    Confine(confine::Confine),
    Log(log::Log),
    Replay(replay::Replay),
    Pause(pause::Pause),
    Allow(allow::Allow),
    Explain(explain::Explain),
    Add(add::Add),
    Update(packages::update::Update),
    Remove(remove::Remove),
    New(new::New),
    Build(build::Build),
    Test(test::Test),
    Inspect(inspect::Inspect),
    Schema(schema::Schema),
    Completions(completions::Completions),
    #[command(name = compiler::SUBCOMMAND, hide = true)]
    Compile,
    #[command(name = background::SUBCOMMAND, hide = true)]
    Background,
}

/// Runs the `hookcell` binary.
pub fn main() -> ExitCode {
    crate::os::memory::return_large_blocks();
    crate::os::signals::survive_file_size_limit();
    let Some((scope, dispatch)) = quick::parse(std::env::args_os().skip(1)) else {
        return run_any();
    };
    trace::install(&scope.caller);
    dispatch.run(&scope)
}

/// Kept apart, or each dispatch would pay page faults for this function's large stack frame.
#[inline(never)]
fn run_any() -> ExitCode {
    // Only a call that ends in help or a mistake pays for grouping the commands.
    let Cli { scope, command } = Cli::try_parse()
        .unwrap_or_else(|error| help::grouped(Cli::command()).try_get_matches().err().unwrap_or(error).exit());
    trace::install(&scope.caller);
    match command {
        Command::Dispatch(command) => command.run(&scope),
        Command::List(command) => finish(command.run(&scope)),
        Command::Check(command) => finish(command.run(&scope)),
        Command::Scan(command) => finish(command.run(&scope)),
        Command::Trust(command) => finish(command.run(&scope)),
        Command::Policy(command) => finish(command.run(&scope)),
        Command::Confine(command) => finish(command.run(&scope)),
        Command::Add(command) => finish(command.run(&scope)),
        Command::Update(command) => finish(command.run(&scope)),
        Command::Remove(command) => finish(command.run(&scope)),
        Command::New(command) => finish(command.run(&scope)),
        Command::Build(command) => finish(command.run(&scope)),
        Command::Test(command) => finish(command.run(&scope)),
        Command::Inspect(command) => finish(command.run(&scope)),
        Command::Setup(command) => finish(command.run(&scope)),
        Command::Install(command) => finish(command.run(&scope)),
        Command::Uninstall(command) => finish(command.run(&scope)),
        Command::Doctor(command) => finish(command.run(&scope)),
        Command::Serve(command) => finish(command.run(&scope)),
        Command::Log(command) => finish(command.run(&scope)),
        Command::Replay(command) => finish(command.run(&scope)),
        Command::Allow(command) => finish(command.run(&scope)),
        Command::Explain(command) => finish(command.run(&scope)),
        Command::Pause(command) => finish(command.run(&scope)),
        Command::Schema(command) => finish(command.run()),
        Command::Completions(command) => finish(command.run()),
        Command::Compile => finish(internal::compile()),
        Command::Background => finish(internal::background()),
    }
}

/// Only a command that can exit 1 without an error returns a status of its own.
fn finish(finished: Result<impl Termination>) -> ExitCode {
    match finished {
        Ok(status) => status.report(),
        Err(error) => {
            terminal::report(&*error);
            ExitCode::FAILURE
        }
    }
}

fn agent_parser() -> impl TypedValueParser<Value = &'static Agent> {
    let names = crate::agents::ALL.iter().map(|agent| agent.name);
    PossibleValuesParser::new(names).try_map(|name| Agent::named(&name).ok_or("unknown agent"))
}
