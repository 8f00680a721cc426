//! WebAssembly hooks: loading them, and what they hold apart from files.

mod limits;
mod modules;
mod programs;
mod without_grants;
