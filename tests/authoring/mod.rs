//! Writing, building and adding hooks.

mod commands;
mod examples;
mod script_projects;
mod trial;
