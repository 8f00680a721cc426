//! Between hookcell's types and WASI's.

use std::io::ErrorKind;

use cap_std::fs::{FileType, FileTypeExt, Metadata, MetadataExt};
use hookcell_sandbox::{Denial, FileError};
use rustix::fs::{Timespec, Timestamps, UTIME_NOW, UTIME_OMIT};
use wasmtime_wasi::p2::bindings::clocks::wall_clock::Datetime;
use wasmtime_wasi::p2::bindings::filesystem::types::{
    DescriptorStat, DescriptorType, ErrorCode, MetadataHashValue, NewTimestamp,
};
use wasmtime_wasi::p2::{FsError, FsResult, StreamError};

pub fn error_code(error: &FileError) -> ErrorCode {
    match error {
        // wasmtime-wasi would call these plain I/O errors, which a guest cannot work around.
        FileError::Io(error) => match error.kind() {
            ErrorKind::CrossesDevices => ErrorCode::CrossDevice,
            ErrorKind::ReadOnlyFilesystem => ErrorCode::ReadOnly,
            ErrorKind::QuotaExceeded => ErrorCode::Quota,
            _ => error.into(),
        },
        FileError::Invisible => ErrorCode::NoEntry,
        FileError::Runaway => ErrorCode::Quota,
        FileError::Refused(denial) if denial.is_limit() => ErrorCode::Quota,
        FileError::Refused(_) => ErrorCode::Access,
    }
}

pub fn fs_error(error: FileError) -> FsError {
    match error {
        FileError::Runaway => FsError::trap(error),
        FileError::Refused(Denial::OutOfTime) => FsError::trap(wasmtime::Trap::Interrupt),
        _ => error_code(&error).into(),
    }
}

pub fn stream_error(error: FileError) -> StreamError {
    match error {
        FileError::Runaway => StreamError::Trap(error.into()),
        _ => StreamError::LastOperationFailed(error.into()),
    }
}

pub fn kind(kind: FileType) -> DescriptorType {
    match kind {
        _ if kind.is_file() => DescriptorType::RegularFile,
        _ if kind.is_dir() => DescriptorType::Directory,
        _ if kind.is_symlink() => DescriptorType::SymbolicLink,
        _ if kind.is_fifo() => DescriptorType::Fifo,
        _ => DescriptorType::Unknown,
    }
}

/// Without metadata, it tells the kind alone.
pub fn stat((file_type, metadata): (FileType, Option<Metadata>)) -> DescriptorStat {
    let time = |of: fn(&Metadata) -> (i64, i64)| {
        let (seconds, nanoseconds) = of(metadata.as_ref()?);
        Some(Datetime { seconds: seconds.try_into().ok()?, nanoseconds: nanoseconds.try_into().ok()? })
    };
    DescriptorStat {
        type_: kind(file_type),
        link_count: metadata.as_ref().map_or(1, MetadataExt::nlink),
        size: metadata.as_ref().map_or(0, Metadata::len),
        data_access_timestamp: time(|metadata| (metadata.atime(), metadata.atime_nsec())),
        data_modification_timestamp: time(|metadata| (metadata.mtime(), metadata.mtime_nsec())),
        status_change_timestamp: time(|metadata| (metadata.ctime(), metadata.ctime_nsec())),
    }
}

/// What the guest's libc shows as the inode number. It is never 0, which marks a deleted entry.
pub fn identity((_, metadata): (FileType, Option<Metadata>)) -> MetadataHashValue {
    let (device, inode) = metadata.map_or((0, 1), |metadata| (metadata.dev(), metadata.ino()));
    MetadataHashValue { lower: inode ^ device.rotate_left(40), upper: device }
}

pub fn times(access: NewTimestamp, modification: NewTimestamp) -> FsResult<Timestamps> {
    let time = |time| -> FsResult<Timespec> {
        Ok(match time {
            NewTimestamp::NoChange => Timespec { tv_sec: 0, tv_nsec: UTIME_OMIT },
            NewTimestamp::Now => Timespec { tv_sec: 0, tv_nsec: UTIME_NOW },
            NewTimestamp::Timestamp(Datetime { seconds, nanoseconds }) => {
                Timespec { tv_sec: seconds.try_into().map_err(|_| ErrorCode::Overflow)?, tv_nsec: nanoseconds.into() }
            }
        })
    };
    Ok(Timestamps { last_access: time(access)?, last_modification: time(modification)? })
}
