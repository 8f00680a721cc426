//! Sends a record to the system's log, as one datagram that never waits and holds no recorded text.

use std::io;
use std::os::unix::net::UnixDatagram;

use hookcell_protocol::Decision;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use serde_json::Value;

use super::record::Stamped;
use crate::base::text;

/// No setting or variable moves it, or a user could lead the records elsewhere.
pub const SOCKET: &str = if cfg!(target_os = "macos") { "/var/run/syslog" } else { "/dev/log" };
/// rsyslog cuts a message at 8 KiB, and half a record is no JSON.
/// macOS takes no datagram over 2 KiB.
const RECORD_BYTES: usize = if cfg!(target_os = "macos") { 2000 } else { 8000 };
/// The facility `user`, with the severity `info` or `notice`.
const INFO: u8 = 14;
const NOTICE: u8 = 13;

pub(super) fn send(stamped: &Stamped<'_>) -> io::Result<()> {
    let socket = connect()?;
    let priority = if stamped.record.decision >= Decision::Ask { NOTICE } else { INFO };
    let message = format!("<{priority}>hookcell[{}]: {}", std::process::id(), to_line(stamped)?);
    socket.send(message.as_bytes()).map(drop)
}

/// Whether a record would be taken now. It sends nothing.
pub fn check() -> io::Result<()> {
    let socket = connect()?;
    match poll(&mut [PollFd::new(&socket, PollFlags::OUT)], Some(&Timespec::default()))? {
        0 => Err(io::Error::new(io::ErrorKind::WouldBlock, "its queue is full")),
        _ => Ok(()),
    }
}

fn connect() -> io::Result<UnixDatagram> {
    let socket = UnixDatagram::unbound()?;
    socket.set_nonblocking(true)?;
    socket.connect(SOCKET)?;
    Ok(socket)
}

fn to_line(stamped: &Stamped<'_>) -> serde_json::Result<String> {
    let record = stamped.record;
    let has_text =
        record.recorded.is_some() || record.hooks.iter().any(|hook| hook.reason.is_some() || hook.output.is_some());
    if !has_text {
        let line = serde_json::to_string(stamped)?;
        if line.len() <= RECORD_BYTES {
            return Ok(line);
        }
    }
    let mut value = serde_json::to_value(stamped)?;
    if let Some(fields) = value.as_object_mut() {
        fields.remove("recorded");
    }
    remove_from_hooks(&mut value, ["reason", "output"]);
    let mut line = value.to_string();
    for step in 0.. {
        if line.len() <= RECORD_BYTES {
            break;
        }
        shorten(&mut value, step);
        line = value.to_string();
    }
    Ok(line)
}

/// Each step leaves out more. The hooks that objected go last.
fn shorten(record: &mut Value, step: u32) {
    record["truncated"] = true.into();
    match step {
        0 => {
            remove_from_hooks(record, ["scripts"]);
            hooks_of(record).for_each(|hook| hook["refused"] = Value::Array(Vec::new()));
        }
        1 => {
            if let Some(hooks) = record["hooks"].as_array_mut() {
                hooks.sort_by_key(|hook| hook["decision"] == "pass");
            }
            clip(record, text::excerpt);
        }
        _ => {
            let lists = record.as_object_mut().into_iter().flat_map(|fields| fields.values_mut());
            match lists.filter_map(Value::as_array_mut).max_by_key(|list| list.len()) {
                Some(longest) if !longest.is_empty() => longest.truncate(longest.len() / 2),
                _ => clip(record, |text| text::clip(text.chars(), 64)),
            }
        }
    }
}

fn hooks_of(record: &mut Value) -> impl Iterator<Item = &mut Value> {
    record["hooks"].as_array_mut().into_iter().flatten()
}

fn remove_from_hooks<const N: usize>(record: &mut Value, keys: [&str; N]) {
    for hook in hooks_of(record).filter_map(Value::as_object_mut) {
        hook.retain(|key, _| !keys.contains(&key.as_str()));
    }
}

fn clip(value: &mut Value, shorter: fn(&str) -> String) {
    match value {
        Value::String(text) => *text = shorter(text),
        Value::Array(items) => items.iter_mut().for_each(|item| clip(item, shorter)),
        Value::Object(fields) => fields.values_mut().for_each(|field| clip(field, shorter)),
        _ => {}
    }
}
