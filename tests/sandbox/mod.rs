//! What a sandboxed hook may reach, be it a component or a command.

mod confine_command;
mod confinement;
mod files;
mod network;
mod random_files;
