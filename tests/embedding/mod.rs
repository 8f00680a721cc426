//! hookcell inside an agent.

mod library;
mod serve;
