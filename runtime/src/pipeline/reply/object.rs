//! Reads an answer that is one JSON object. Where a key is repeated, at any level, its strictest value counts.

use hookcell_protocol::{Decision, EventKind};

use super::{Reply, ReplyError};
use crate::base::json::{Json, Raw};
use crate::base::limits::Size;
use crate::base::text;
use crate::model::{Blocking, Event};
use crate::pipeline::agent_only_fields;

const KEYS: [&str; 19] = [
    "additionalContext",
    "behavior",
    "continue",
    "decision",
    "feedback",
    "hookEventName",
    "interrupt",
    "message",
    "permissionDecision",
    "permissionDecisionReason",
    "reason",
    "stopReason",
    "suppressOutput",
    "systemMessage",
    "tool_input",
    "updatedInput",
    "updatedMCPToolOutput",
    "updatedPermissions",
    "updatedToolOutput",
];

/// Permission rules are few and short, and are the one part of an answer that is parsed into a tree.
const PERMISSIONS_BYTES: usize = 64 * 1024;

/// One level of an answer: the values of [`KEYS`].
struct Level<'a>([Raw<'a>; KEYS.len()]);

impl Default for Level<'_> {
    fn default() -> Self {
        Self([Raw::NULL; KEYS.len()])
    }
}

impl<'a> Level<'a> {
    fn get(&self, key: &str) -> Raw<'a> {
        self.0[KEYS.iter().position(|known| *known == key).expect("the key is listed")]
    }

    /// Returns false for a key that is not known.
    fn add(&mut self, key: &str, value: Raw<'a>) -> bool {
        let Some(index) = KEYS.iter().position(|known| *known == key) else { return false };
        if strictness(key, value) >= strictness(key, self.0[index]) {
            self.0[index] = value;
        }
        true
    }
}

/// Orders the values of one key. One that is not understood may be a deny, so it beats those that let a call go on.
fn strictness(key: &str, value: Raw<'_>) -> u8 {
    match key {
        _ if value.is_null() || value.escaped() == Some("") => 0,
        "decision" | "permissionDecision" | "behavior" => match decision(value) {
            Ok(Decision::Pass) => 1,
            Ok(Decision::Allow) => 2,
            Err(_) => 3,
            Ok(Decision::Ask) => 4,
            Ok(Decision::Block) => 5,
        },
        "continue" if value == Raw::FALSE => 3,
        "continue" if value != Raw::TRUE => 2,
        "interrupt" | "suppressOutput" if value == Raw::TRUE => 2,
        _ => 1,
    }
}

#[derive(Default)]
struct Levels<'a> {
    top: Level<'a>,
    /// `decision`, where that is an object.
    top_request: Level<'a>,
    /// `hookSpecificOutput`.
    specific: Level<'a>,
    /// `hookSpecificOutput.decision`, where that is an object.
    request: Level<'a>,
    has_specific: bool,
    problem: Option<ReplyError>,
}

impl<'a> Levels<'a> {
    fn of(answer: Raw<'a>) -> Self {
        let mut levels = Self::default();
        for (key, value) in answer.entries() {
            if key != "hookSpecificOutput" {
                add_entry(&mut levels.top, &mut levels.top_request, key, value, &mut levels.problem);
            } else if value.is_object() {
                levels.has_specific = true;
                for (key, value) in value.entries() {
                    add_entry(&mut levels.specific, &mut levels.request, key, value, &mut levels.problem);
                }
            } else if !value.is_null() {
                levels.problem = Some(ReplyError::Type { key: "hookSpecificOutput", expected: "an object" });
            }
        }
        levels
    }

    /// The places for a decision and its reason. Agents disagree on where they go.
    fn verdicts(&self) -> [(Raw<'a>, Raw<'a>); 10] {
        let Self { top, top_request, specific, request, .. } = self;
        [
            (specific, "permissionDecision", "permissionDecisionReason"),
            (request, "behavior", "message"),
            (top, "decision", "reason"),
            (top, "permissionDecision", "permissionDecisionReason"),
            (top_request, "behavior", "message"),
            (specific, "decision", "reason"),
            (top, "behavior", "message"),
            (specific, "behavior", "message"),
            (request, "permissionDecision", "permissionDecisionReason"),
            (top_request, "decision", "reason"),
        ]
        .map(|(level, word, reason)| (level.get(word), level.get(reason)))
    }
}

fn add_entry<'a>(
    level: &mut Level<'a>,
    request: &mut Level<'a>,
    key: &str,
    value: Raw<'a>,
    problem: &mut Option<ReplyError>,
) {
    let mut add = |level: &mut Level<'a>, key: &str, value: Raw<'a>| {
        if !level.add(key, value) && is_misplaced_deny(key, value) {
            *problem = Some(ReplyError::Key(text::excerpt(key)));
        }
    };
    if key == "decision" && value.is_object() {
        value.entries().for_each(|(key, value)| add(request, key, value));
    } else {
        add(level, key, value);
    }
}

/// Such as `"Decision": "block"`, or a deny under `hook_specific_output`.
fn is_misplaced_deny(key: &str, value: Raw<'_>) -> bool {
    const MEANT: [&str; 5] = ["decision", "permissionDecision", "permission", "behavior", "hookSpecificOutput"];
    let holds_deny = match value.escaped() {
        Some(_) => matches!(decision(value), Ok(Decision::Ask | Decision::Block)),
        None => value.is_object() && super::stray_text::mentions_deny(value.as_str()),
    };
    holds_deny && text::near_miss(key, MEANT).is_some()
}

fn first_text(places: &[Raw<'_>]) -> Option<String> {
    let mut texts = places.iter().filter_map(|value| value.text());
    texts.find(|text| !text.trim().is_empty()).map(|text| super::start_of(text.trim_start()))
}

/// A reason, whether or not a decision goes with it.
pub fn any_reason(json: &Json) -> Option<String> {
    first_text(&Levels::of(json.raw()).verdicts().map(|(_, reason)| reason))
}

pub fn read(json: &Json, event: &Event) -> Result<Reply, ReplyError> {
    let mut levels = Levels::of(json.raw());
    let mut problem = levels.problem.take();
    let Levels { top, specific, request, .. } = &levels;

    let mut reply = Reply::default();
    for (word, reason) in levels.verdicts() {
        match decision(word) {
            Ok(decision) if decision > reply.decision => {
                reply.decision = decision;
                reply.reason = first_text(&[reason, top.get("reason"), specific.get("permissionDecisionReason")]);
            }
            Ok(_) => {}
            Err(unknown) => problem = Some(unknown),
        }
    }

    let interrupts = request.get("interrupt") == Raw::TRUE && reply.decision == Decision::Block;
    reply.stop = top.get("continue") == Raw::FALSE || interrupts;
    if ![Raw::TRUE, Raw::FALSE, Raw::NULL].contains(&top.get("continue")) {
        problem = Some(ReplyError::Type { key: "continue", expected: "true or false" });
    }
    reply.stop_reason = first_text(&[top.get("stopReason"), top.get("reason")]).filter(|_| reply.stop);
    reply.context = first_text(&[specific.get("additionalContext"), top.get("additionalContext")]);
    reply.system_message = first_text(&[top.get("systemMessage"), specific.get("feedback")]);
    reply.suppress_output = top.get("suppressOutput") == Raw::TRUE;

    if event.is(EventKind::is_tool_gate) {
        match new_input(&levels, event, &mut reply.remarks) {
            Some(input) if input.is_object() => reply.updated_input = Some(json.share(input)),
            Some(_) => problem = Some(ReplyError::Type { key: "updatedInput", expected: "an object" }),
            None => {}
        }
    }
    let defers = specific.get("permissionDecision").escaped() == Some("defer");
    reply.agent_only_fields = agent_only_fields::read(json.raw(), defers, event, &mut reply.remarks);
    match event.kind() {
        // The agent would run what the hook meant to replace.
        None if event.in_its_agent().is_some_and(|event| event.blocking == Blocking::Gate)
            && event.get("tool_input").is_some()
            && !specific.get("updatedInput").is_null() =>
        {
            reply.decision = Decision::Block;
            reply.reason.get_or_insert_with(|| "it rewrote this command, and hookcell cannot pass that on here".into());
        }
        Some(EventKind::PostToolUse) => {
            let for_mcp = event.text("tool_name").is_some_and(|name| name.starts_with("mcp__"));
            let of_mcp = if for_mcp { specific.get("updatedMCPToolOutput") } else { Raw::NULL };
            let output = first_present([specific.get("updatedToolOutput"), top.get("updatedToolOutput"), of_mcp]);
            reply.updated_output = output.map(|output| json.share(output));
        }
        Some(EventKind::PermissionRequest) if reply.decision == Decision::Allow => {
            let rules = request.get("updatedPermissions").as_str();
            if rules.len() <= PERMISSIONS_BYTES {
                reply.updated_permissions = serde_json::from_str(rules).unwrap_or_default();
            } else {
                let limit = Size(PERMISSIONS_BYTES);
                reply.remarks.push(format!("gave over {limit} of permission rules, which were ignored"));
            }
        }
        _ => {}
    }
    let is_named = specific.get("hookEventName").escaped() == Some(event.name());
    if levels.has_specific && !is_named && reply.decision != Decision::Pass {
        reply.remarks.push(format!(
            "should put \"hookEventName\": \"{}\" in \"hookSpecificOutput\"; its answer counted all the same",
            text::excerpt(event.name()),
        ));
    }

    match problem {
        Some(problem) if !reply.objects() => Err(problem),
        _ => Ok(reply),
    }
}

fn new_input<'a>(levels: &Levels<'a>, event: &Event, remarks: &mut Vec<String>) -> Option<Raw<'a>> {
    let usual = first_present([&levels.specific, &levels.request, &levels.top].map(|level| level.get("updatedInput")));
    let as_tool_input = levels.specific.get("tool_input");
    if usual.is_some() || as_tool_input.is_null() {
        return usual;
    }
    if event.habits.answer_fields.contains(&"tool_input") {
        return Some(as_tool_input);
    }
    remarks.push("answered \"tool_input\", which was ignored; write \"updatedInput\"".into());
    None
}

fn first_present(places: [Raw<'_>; 3]) -> Option<Raw<'_>> {
    places.into_iter().find(|value| !value.is_null())
}

fn decision(word: Raw<'_>) -> Result<Decision, ReplyError> {
    if word.is_null() {
        return Ok(Decision::Pass);
    }
    let spelling = text::excerpt(word.shown().trim()).to_ascii_lowercase();
    match spelling.as_str() {
        "deny" | "block" => Ok(Decision::Block),
        "ask" => Ok(Decision::Ask),
        "allow" | "approve" => Ok(Decision::Allow),
        "" | "defer" | "pass" | "continue" => Ok(Decision::Pass),
        _ => Err(ReplyError::Decision(spelling)),
    }
}
