//! How agents speak: the events that they send, and the answers that they obey.

pub mod answer;
