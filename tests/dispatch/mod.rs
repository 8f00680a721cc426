//! One event's way from settings to an answer.

mod answers;
mod bad_input;
mod event_bounds;
mod events;
mod matchers;
mod parallel;
mod parity;
mod processes;
mod settings;
