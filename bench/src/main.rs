//! hookcell's benchmarks. `scripts/bench` builds what they need and runs them.
//!
//! Each section checks that the work was really done, and panics if not.

mod accuracy;
mod commands;
mod confine;
mod endurance;
mod fleet;
mod growth;
mod library;
mod log;
mod packages;
mod serve;
mod startup;
mod support;

const SECTIONS: [(&str, fn()); 12] = [
    ("startup", startup::run),
    ("library", library::run),
    ("growth", growth::run),
    ("confine", confine::run),
    ("packages", packages::run),
    ("commands", commands::run),
    ("fleet", fleet::run),
    ("languages", startup::languages),
    ("serve", serve::run),
    ("endurance", endurance::run),
    ("log", log::run),
    ("accuracy", accuracy::run),
];

fn main() {
    let wanted: Vec<String> = std::env::args().skip(1).collect();
    for name in &wanted {
        assert!(SECTIONS.iter().any(|(known, _)| known == name), "there is no section named {name}");
    }
    for (name, run) in
        SECTIONS.into_iter().filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|wanted| wanted == name))
    {
        println!("## {name}\n");
        support::install();
        run();
        println!();
    }
}
