//! What a component may touch. Nothing here knows of wasmtime.

mod capabilities;

pub use capabilities::{Capabilities, PathGrant};
