//! Writing, building and adding hooks.

mod commands;
mod examples;
mod publishing;
mod script_projects;
mod trial;
