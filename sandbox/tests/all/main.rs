//! The sandbox alone, under made-up names: no agent, settings or component is involved.

#[cfg(target_os = "linux")]
mod commands;
#[cfg(target_os = "linux")]
mod heard;
#[cfg(target_os = "linux")]
mod hindrances;
mod hosts;
mod rules;
mod scene;
#[cfg(target_os = "linux")]
mod sockets;
mod view;
