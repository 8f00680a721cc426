//! How a hook fails.

/// Why a hook failed. `?` converts any error, `String` or `&str` into it.
///
/// The user sees the message and its causes. The event goes on, unless the hook's settings say
/// `"onFailure": "block"`.
///
/// ```
/// use hookcell_sdk::{Reply, Result, SessionStart};
///
/// fn brief(_: SessionStart) -> Result<Reply> {
///     let notes = std::fs::read_to_string("NOTES.md").map_err(|error| format!("cannot read NOTES.md: {error}"))?;
///     let title = notes.lines().next().ok_or("NOTES.md is empty")?;
///     Ok(Reply::pass().with_context(title))
/// }
/// ```
pub type Error = Box<dyn std::error::Error>;

/// What a hook's function returns.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The error and its causes, outermost first.
pub(crate) fn describe(error: &dyn std::error::Error) -> String {
    let mut message = error.to_string();
    for cause in std::iter::successors(error.source(), |cause| cause.source()) {
        let cause = cause.to_string();
        // Many errors already end their own message with their cause.
        if !message.ends_with(&cause) {
            message.push_str(": ");
            message.push_str(&cause);
        }
    }
    message
}
