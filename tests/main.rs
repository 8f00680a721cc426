//! End-to-end tests: the real binary and real guests, each in a throw-away home and project.

mod bad_input;
mod events;
mod limits;
mod parity;
mod processes;
mod sandbox;
mod settings;
mod support;
