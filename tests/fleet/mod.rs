//! Many machines under one policy. Each test has a machine of its own, with the system's policy and log.

mod approved;
mod heartbeat;
mod install;
mod records;
