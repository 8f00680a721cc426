//! What a sandboxed hook may reach, be it a component or a command.

mod confine_command;
mod confinement;
mod exports;
mod files;
mod hindered;
mod network;
#[cfg(target_os = "linux")]
mod own_network;
mod random_files;
mod random_guards;
mod shortages;
mod variables;
