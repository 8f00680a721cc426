//! The sandbox alone, under made-up names: no agent, settings or component is involved.

#[cfg(all(target_os = "linux", not(feature = "other-unix")))]
mod channels;
#[cfg(all(target_os = "linux", not(feature = "other-unix")))]
mod commands;
#[cfg(all(target_os = "linux", not(feature = "other-unix")))]
mod heard;
#[cfg(all(target_os = "linux", not(feature = "other-unix")))]
mod hindrances;
mod hosts;
mod rules;
mod scene;
#[cfg(all(target_os = "linux", not(feature = "other-unix")))]
mod sockets;
#[cfg(all(target_os = "linux", not(feature = "other-unix")))]
mod swaps;
mod view;
