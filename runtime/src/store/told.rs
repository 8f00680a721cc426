//! What the user has been told in a session, so that a notice is not repeated at every event.

use super::Stores;
use crate::base::Digest;
use crate::model::Event;

/// It holds an empty file for each session and cause. The digit is the version of this layout.
const SUBFOLDER: &str = "told/1";

/// Notes the causes, and says whether one of them is new in the event's session. In any doubt it is.
pub fn is_news(causes: &[Digest], event: &Event, stores: &Stores) -> bool {
    /// Past these, a hook that is refused one new name after another would fill the folder.
    const MOST_CAUSES: usize = 16;
    let (Some(session), Ok(state)) = (event.text("session_id"), stores.state()) else { return true };
    let mut is_news = false;
    for cause in causes.iter().take(MOST_CAUSES) {
        let name = format!("{SUBFOLDER}/{}", Digest::of_parts([session.as_bytes(), cause.as_bytes()]));
        if !state.dir.exists(&name) {
            is_news = true;
            let _ = state.open_shared(&name);
        }
    }
    if is_news {
        state.prune(SUBFOLDER);
    }
    is_news
}
