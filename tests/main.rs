//! End-to-end tests: the real binary and real guests, each in a throw-away home and project.

mod parity;
mod support;
