//! The guard as a library, with the real disk and the real git, in a throw-away home.

mod accuracy;
mod config;
mod copies;
mod failures;
mod generated;
mod losses;
mod manual;
mod rewrites;
mod scratch;
