//! A hindered script has not answered: hookcell is why it may not have done what it does on its own.
//!
//! The invariant: on a tool gate its silence lets no call pass unasked, unless its entry or a policy has said so. Nor
//! does a redactor's let a result through.

use hookcell_protocol::Decision;

use super::turn::{Turn, about, unchecked_result};
use crate::base::{Digest, text};
use crate::model::{Doubt, EventRules, Handler, Hindrance, Hook, OnFailure, Profile, Source, Speaker, Status};

/// A hosted hook, or a package's, that hookcell cannot run in its agent's stead.
pub fn unhosted(hook: &Hook) -> Option<Hindrance> {
    let is_for_an_agent = hook.origin.hosted.is_some() || hook.origin.pinned.is_some();
    match &hook.handler {
        Handler::Invalid(invalid) if is_for_an_agent && !invalid.blocks_tools => {
            Some(Hindrance::unhosted(&invalid.problem.message))
        }
        _ => None,
    }
}

impl Turn {
    /// Fits the answer to what hindered the script. `failure` says how it ended, if that has not blocked already.
    pub(super) fn heed(
        &mut self,
        hook: &Hook,
        rules: EventRules,
        hindrances: &[Hindrance],
        failure: Option<String>,
        is_async: bool,
    ) {
        self.reply.withdraw_allow();
        // What a policy denies is settled, and nobody else could settle it.
        let open: Vec<&Hindrance> = hindrances.iter().filter(|hindrance| !is_denied(hindrance, hook)).collect();
        let mut said = match (&open[..], hindrances) {
            ([first, more @ ..], _) => explained(first, more.len(), hook, rules.profile),
            ([], [first, ..]) => format!("was refused {}: the policy denies it", first.refusal.path),
            ([], []) => return,
        };
        if self.reply.decision >= Decision::Ask {
            let sentence = about(&hook.label(), &said);
            for reason in [&mut self.reply.reason, &mut self.report.reason] {
                super::fold::append(reason, Some(sentence.clone()));
            }
            return;
        }
        // The refusal of a script that did not run says all that its failure does.
        if let Some(failure) = failure.filter(|_| !hindrances.iter().any(Hindrance::kept_it_from_running)) {
            said = format!("{said}\nIt {failure}");
        }

        let counts = !open.is_empty() && !is_async;
        let blocks = counts && hook.blocks_on_failure(rules);
        let withholds = counts && hook.is_redactor();
        if (blocks || withholds) && self.report.status == Status::Ok {
            self.report.status = Status::Failed;
        }
        if withholds {
            self.reply.updated_output = Some(unchecked_result(hook));
        }
        let decision = match hook.on_failure {
            OnFailure::Block if blocks => Decision::Block,
            OnFailure::Continue if counts && rules.tool_gate && !hook.is_lenient => Decision::Ask,
            _ => {
                let causes = hindrances.iter().map(|hindrance| cause(hindrance, hook)).collect();
                self.report.doubt = Some(Doubt { causes, notice: about(&hook.label(), &said) });
                return;
            }
        };
        let reason = about(&hook.label(), &format!("could not check this, as it {said}"));
        self.report.reason = Some(reason.clone());
        self.reply.decision = decision;
        self.reply.reason = Some(reason);
        self.speaker = Speaker::AboutHook;
    }
}

fn is_denied(hindrance: &Hindrance, hook: &Hook) -> bool {
    hindrance.grant.as_ref().is_some_and(|grant| hook.rules.denies(grant))
}

/// The cause, and the one command that settles it. It continues the sentence `hook "x" ...`.
fn explained(first: &Hindrance, more: usize, hook: &Hook, profile: Profile) -> String {
    let others = if more == 0 { String::new() } else { format!(" (it was refused {more} more)") };
    let refused = format!("was refused {}{others}", first.refusal);
    if hook.origin.source == Source::Policy {
        return format!("{refused}. Only the policy's author can settle that.");
    }
    let file = hook.origin.entry().file().to_string_lossy();
    let mut words = vec!["hookcell", "confine"];
    if hook.origin.source == Source::Settings {
        words.extend(["--settings", &file]);
    } else if profile != Profile::Hookcell {
        words.extend(["--profile", profile.name()]);
    }
    if hook.name.starts_with('-') {
        words.push("--");
    }
    words.push(&hook.name);
    let command = shlex::Quoter::new().allow_nul(true).join(words).unwrap_or_default();
    format!("{refused}. The user can settle that with `{}`.", text::visible(&command))
}

/// One entry of `without` would quieten all refusals of one cause.
fn cause(hindrance: &Hindrance, hook: &Hook) -> Digest {
    let file = hook.origin.location.file().as_os_str().as_encoded_bytes();
    Digest::of_parts([file, hook.name.as_bytes(), hindrance.without().as_bytes()])
}
