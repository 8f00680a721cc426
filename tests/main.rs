//! End-to-end tests: the real binary and real guests, each in a throw-away home and project.

#![expect(clippy::disallowed_methods, reason = "the tests set up the environment that hookcell reads")]

mod agents;
mod authoring;
mod components;
mod dispatch;
mod embedding;
mod fleet;
mod guards;
mod install;
mod layers;
mod log;
mod manual;
#[cfg(feature = "other-unix")]
mod other_unix;
mod packages;
mod sandbox;
mod stored;
mod support;
mod trust;
