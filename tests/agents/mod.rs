//! What each agent sends, and the answers that it obeys.

mod agent_only_answers;
mod broken_answers;
mod own_shapes;
mod usual_shapes;
