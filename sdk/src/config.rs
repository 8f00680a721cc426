//! Reads the handler's `config`, and says what to fix when it does not fit.

use serde::de::DeserializeOwned;

use crate::Result;

pub fn parse<C: DeserializeOwned>(json: &str) -> Result<C> {
    serde_json::from_str(json).map_err(|error| explain(&error, json).into())
}

/// hookcell reformats the config, so a line and column would mislead. A key does not.
fn explain(error: &serde_json::Error, json: &str) -> String {
    let message = error.to_string();
    let position = format!(" at line {} column {}", error.line(), error.column());
    let cause = message.strip_suffix(&position).unwrap_or(&message);
    let names_key = ["missing field", "unknown field"].iter().any(|start| cause.starts_with(start));
    let place = match key_before(error, json) {
        Some(key) if !names_key => format!(" near \"{key}\""),
        _ => String::new(),
    };
    format!("its config is not valid{place}: {cause}; correct \"config\" in the hook's settings")
}

fn key_before<'a>(error: &serde_json::Error, json: &'a str) -> Option<&'a str> {
    let read = json.lines().nth(error.line().checked_sub(1)?)?.get(..error.column())?;
    let (through_key, _) = read.rsplit_once("\":")?;
    through_key.rsplit('"').next()
}
