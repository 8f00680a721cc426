//! The steps that use files.

use std::fs::{self, File};
use std::io::{self, Seek, SeekFrom, Write};
use std::time::SystemTime;

use serde_json::Value;
use wasip2::filesystem::preopens::get_directories;
use wasip2::filesystem::types::{Descriptor, DescriptorFlags, NewTimestamp, OpenFlags, PathFlags};

pub fn act(step: &Value) -> io::Result<String> {
    let (path, text) = (step[1].as_str().unwrap_or_default(), step[2].as_str().unwrap_or_default());
    let number = step[2].as_u64().unwrap_or_default();
    match step[0].as_str().unwrap() {
        "read" => return fs::read_to_string(path),
        "stat" => return Ok(kind(&fs::metadata(path)?)),
        "lstat" => return Ok(kind(&fs::symlink_metadata(path)?)),
        "read-link" => return Ok(fs::read_link(path)?.display().to_string()),
        "canonicalize" => return Ok(fs::canonicalize(path)?.display().to_string()),
        "list" => {
            let names = fs::read_dir(path)?.map(|entry| Ok(entry?.file_name().display().to_string()));
            let mut names = names.collect::<io::Result<Vec<_>>>()?;
            names.sort();
            return Ok(names.join(" "));
        }
        "read-from" => {
            let file = open_at(&open(path)?, text)?;
            return Ok(String::from_utf8_lossy(&file.read(4096, 0).map_err(other)?.0).into());
        }
        "hold-open" => return Ok(until_refused(|_| File::open(path).map(std::mem::forget))),
        "hold-listings" => return Ok(until_refused(|_| fs::read_dir(path).map(std::mem::forget))),
        "create-many" => return Ok(until_refused(|count| File::create(format!("{path}/{count}")).map(drop))),
        "mkdir-many" => return Ok(until_refused(|count| fs::create_dir(format!("{path}/{count}")))),
        "write-mibs" => {
            let (mut file, block) = (File::create(path)?, vec![0; 1 << 20]);
            return Ok(until_refused(|_| file.write_all(&block)));
        }
        "write" => fs::write(path, text)?,
        "append" => File::options().append(true).create(true).open(path)?.write_all(text.as_bytes())?,
        "create-new" => drop(File::create_new(path)?),
        "set-len" => File::create(path)?.set_len(number)?,
        "write-at" => {
            let mut file = File::create(path)?;
            file.seek(SeekFrom::Start(number))?;
            file.write_all(b"x")?;
        }
        "set-time" => File::open(path)?.set_modified(SystemTime::UNIX_EPOCH)?,
        "set-time-at" => {
            let now = NewTimestamp::Now;
            root().set_times_at(PathFlags::SYMLINK_FOLLOW, &from_root(path), now, now).map_err(other)?;
        }
        "write-read-only" => drop(open(path)?.write(b"x", 0).map_err(other)?),
        "truncate-read-only" => open(path)?.set_size(0).map_err(other)?,
        "remove" => fs::remove_file(path)?,
        "rmdir" => fs::remove_dir(path)?,
        "remove-tree" => fs::remove_dir_all(path)?,
        "mkdir" => fs::create_dir_all(path)?,
        "rename" => fs::rename(path, text)?,
        "copy" => drop(fs::copy(path, text)?),
        "link" => fs::hard_link(path, text)?,
        "symlink" => root().symlink_at(path, &from_root(text)).map_err(other)?,
        unknown => panic!("unknown step {unknown}"),
    }
    Ok("ok".into())
}

fn kind(metadata: &fs::Metadata) -> String {
    let kinds = [(metadata.is_dir(), "folder"), (metadata.is_file(), "file"), (metadata.is_symlink(), "link")];
    kinds.iter().find(|kind| kind.0).map_or("other", |kind| kind.1).into()
}

/// How many times `attempt` worked.
fn until_refused(mut attempt: impl FnMut(u32) -> io::Result<()>) -> String {
    (0..u32::MAX).take_while(|&count| attempt(count).is_ok()).count().to_string()
}

fn other(code: wasip2::filesystem::types::ErrorCode) -> io::Error {
    io::Error::other(code.name())
}

fn root() -> Descriptor {
    get_directories().remove(0).0
}

fn from_root(path: &str) -> String {
    std::env::current_dir().unwrap().join(path).display().to_string().trim_start_matches('/').into()
}

fn open(path: &str) -> io::Result<Descriptor> {
    open_at(&root(), &from_root(path))
}

fn open_at(folder: &Descriptor, path: &str) -> io::Result<Descriptor> {
    folder.open_at(PathFlags::SYMLINK_FOLLOW, path, OpenFlags::empty(), DescriptorFlags::READ).map_err(other)
}
