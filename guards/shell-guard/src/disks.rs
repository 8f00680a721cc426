//! Writes to disks, below the level of files.

use guard_common::{first_text, is_temporary, says};
use hookcell_sdk::shell::{Access, FileEffect, Location, Options, Target};

use crate::deletes;
use crate::finding::{Finding, excerpt};
use crate::guard::Call;
use crate::rules;

/// How the names in `/dev` start that hold no data. Volume groups have names of their own, so disks cannot be listed.
#[rustfmt::skip]
const NOT_DISKS: &[&str] = &[
    "null", "zero", "full", "random", "urandom", "std", "tty", "pts", "ptmx", "fd", "shm", "tcp", "udp", "console",
    "kmsg", "log", "cu.", "serial", "video", "fb", "snd", "dsp", "audio", "input", "hidraw", "gpio", "i2c", "spi",
    "mqueue", "watchdog", "clipboard",
];

/// The verbs of `diskutil` that erase, beside those with `erase` or `delete` in their names.
const DISKUTIL_ERASES: &[&str] = &["zerodisk", "randomdisk", "reformat", "partitiondisk"];

const ADVICE: &str = "Work on an image file, or leave the disk to the user.";

pub fn check(call: Call<'_>) -> Option<Finding> {
    if erases_volume(call) {
        return Some(Finding::new(rules::DISK_ERASE, "would erase a volume and all the data on it", ADVICE));
    }
    call.worst(call.files().iter().filter_map(|file| judge(call, file)))
}

fn judge(call: Call<'_>, file: &FileEffect) -> Option<Finding> {
    if !matches!(file.access, Access::Write | Access::Overwrite | Access::Shred | Access::Format) {
        return None;
    }
    let location = file.target.location();
    if let Some(disk) = location.filter(|location| is_disk(location)) {
        let harm = format!("would overwrite the data on the disk {}", excerpt(&disk.to_string()));
        return Some(Finding::new(rules::DISK_ERASE, harm, ADVICE));
    }
    let is_scratch = |location| is_temporary(location, call.site()) || call.guard.is_deletable(location);
    match (file.access, &file.target) {
        (Access::Shred, _) if !location.is_some_and(is_scratch) => Some(Finding::new(
            rules::DISK_SHRED,
            "overwrites files beyond recovery",
            "Use `rm`, unless they hold secrets.",
        )),
        // These programs are made for disks, so an unknown path is likely to be one.
        (Access::Overwrite | Access::Format, Target::Unknown) => Some(
            Finding::new(
                rules::DISK_ERASE,
                "overwrites a path that is not known in advance and may be a disk",
                "Spell the path out.",
            )
            .into_question(),
        ),
        (Access::Overwrite, _) if location.and_then(device_name).is_none() => deletes::judge(call, file),
        _ => None,
    }
}

fn device_name(location: &Location) -> Option<&str> {
    match location.names() {
        [dev, name, ..] if dev == "dev" => Some(name),
        _ => None,
    }
}

fn is_disk(location: &Location) -> bool {
    device_name(location).is_some_and(|name| !NOT_DISKS.iter().any(|start| name.starts_with(start)))
}

/// Volumes have names rather than paths, so they are not among a line's effects on files.
fn erases_volume(call: Call<'_>) -> bool {
    let args = &call.command.args;
    let erases = match call.name {
        "diskutil" => {
            let mut words = args.iter().map(|arg| arg.text().to_ascii_lowercase());
            let verb = words.find(|word| !matches!(word.as_str(), "apfs" | "quiet")).unwrap_or_default();
            verb.contains("erase") || verb.contains("delete") || DISKUTIL_ERASES.contains(&verb.as_str())
        }
        "lvremove" | "vgremove" => !Options::parse(args, "test|t").has("test"),
        "zfs" | "zpool" => first_text(args) == "destroy" && !Options::parse(args, "").has("n"),
        _ => false,
    };
    erases && !says(args, &["--help", "--version", "-h"])
}
