//! Reads the entry of a built-in guard.

use hookcell_protocol::{EventKind, Grant};

use super::keys::BuiltinKeys;
use crate::base::text;
use crate::model::{Builtin, BuiltinHandler, Diagnostic, Handler, Location, Sandbox};

/// The guard itself reads the config, so that what was approved does not depend on which rules this version has.
pub(super) fn handler(
    keys: BuiltinKeys,
    name: &str,
    event: &str,
    location: &Location,
) -> Result<(Handler, Option<Sandbox>), Diagnostic> {
    let Some(guard) = Builtin::named(name) else {
        let message = format!("there is no built-in guard named \"{}\"", text::excerpt(name));
        return Err(
            location.error(message, format!("set \"name\" to one of {}", Builtin::ALL.map(Builtin::name).join(", ")))
        );
    };
    let redacts = guard == Builtin::SecretScan && event == EventKind::PostToolUse.name();
    let sandbox = Sandbox { capabilities: redacts.then_some(Grant::Rewrite).into_iter().collect(), hidden: None };
    let config = keys.config.map_or("{}".into(), |config| config.0);
    Ok((Handler::Builtin(BuiltinHandler { guard, config }), Some(sandbox)))
}
