//! The methods of a WASI descriptor.

use std::sync::Arc;

use cap_std::fs::{FileType, Metadata};
use hookcell_sandbox::{OpenFile, OpenMode, Opened};
use wasmtime::component::Resource;
use wasmtime_wasi::p2::bindings::filesystem::types::{
    Advice, Descriptor, DescriptorFlags, DescriptorStat, DescriptorType, DirectoryEntryStream, ErrorCode,
    HostDescriptor, MetadataHashValue, NewTimestamp, OpenFlags, PathFlags,
};
use wasmtime_wasi::p2::{DynInputStream, DynOutputStream, FsError, FsResult};

use super::convert::fs_error;
use super::streams::FileStream;
use super::{Files, convert, retyped};

type Fd = Resource<Descriptor>;

fn follows(flags: PathFlags) -> bool {
    flags.contains(PathFlags::SYMLINK_FOLLOW)
}

impl Files<'_> {
    fn file(&self, fd: &Fd) -> FsResult<&Arc<OpenFile>> {
        match self.opened(fd)? {
            Opened::File(file) => Ok(file),
            Opened::Folder(_) => Err(ErrorCode::IsDirectory.into()),
        }
    }

    fn metadata(&self, fd: &Fd) -> FsResult<(FileType, Option<Metadata>)> {
        match self.opened(fd)? {
            Opened::File(open) => Ok((FileType::file(), Some(Metadata::from_file(&open.file)?))),
            Opened::Folder(path) => self.view.stat(path, true).map_err(fs_error),
        }
    }

    fn output(&mut self, fd: &Fd, position: Option<u64>) -> FsResult<Resource<DynOutputStream>> {
        let stream: DynOutputStream = Box::new(FileStream { file: Arc::clone(self.file(fd)?), position });
        Ok(self.table.push(stream)?)
    }
}

impl HostDescriptor for Files<'_> {
    async fn open_at(
        &mut self,
        fd: Fd,
        how: PathFlags,
        path: String,
        open: OpenFlags,
        flags: DescriptorFlags,
    ) -> FsResult<Fd> {
        let mode = OpenMode {
            follow: follows(how),
            write: flags.contains(DescriptorFlags::WRITE),
            create: open.contains(OpenFlags::CREATE),
            exclusive: open.contains(OpenFlags::EXCLUSIVE),
            truncate: open.contains(OpenFlags::TRUNCATE),
            folder_only: open.contains(OpenFlags::DIRECTORY) || path.ends_with('/'),
        };
        let opened = self.view.open(&self.path(&fd, &path)?, mode).map_err(fs_error)?;
        Ok(retyped(&self.table.push(opened)?))
    }

    fn drop(&mut self, fd: Fd) -> wasmtime::Result<()> {
        self.table.delete::<Opened>(retyped(&fd))?;
        Ok(())
    }

    async fn read(&mut self, fd: Fd, length: u64, offset: u64) -> FsResult<(Vec<u8>, bool)> {
        let bytes = self.file(&fd)?.read_at(length.try_into().unwrap_or(usize::MAX), offset).map_err(fs_error)?;
        let ended = bytes.is_empty() && length > 0;
        Ok((bytes, ended))
    }

    async fn write(&mut self, fd: Fd, bytes: Vec<u8>, offset: u64) -> FsResult<u64> {
        self.file(&fd)?.write_at(&bytes, offset).map_err(fs_error)?;
        Ok(bytes.len() as u64)
    }

    fn read_via_stream(&mut self, fd: Fd, offset: u64) -> FsResult<Resource<DynInputStream>> {
        let stream: DynInputStream = Box::new(FileStream { file: Arc::clone(self.file(&fd)?), position: Some(offset) });
        Ok(self.table.push(stream)?)
    }

    fn write_via_stream(&mut self, fd: Fd, offset: u64) -> FsResult<Resource<DynOutputStream>> {
        self.output(&fd, Some(offset))
    }

    fn append_via_stream(&mut self, fd: Fd) -> FsResult<Resource<DynOutputStream>> {
        self.output(&fd, None)
    }

    async fn set_size(&mut self, fd: Fd, size: u64) -> FsResult<()> {
        self.file(&fd)?.set_size(size).map_err(fs_error)
    }

    /// This can take seconds, so it leaves the thread free for the deadline.
    async fn sync(&mut self, fd: Fd) -> FsResult<()> {
        let Opened::File(open) = self.opened(&fd)? else { return Ok(()) };
        let open = Arc::clone(open);
        tokio::task::spawn_blocking(move || open.sync()).await.map_err(FsError::trap)?.map_err(fs_error)
    }

    async fn sync_data(&mut self, fd: Fd) -> FsResult<()> {
        self.sync(fd).await
    }

    /// Advice may be ignored.
    async fn advise(&mut self, fd: Fd, _: u64, _: u64, _: Advice) -> FsResult<()> {
        self.file(&fd).map(|_| ())
    }

    async fn get_flags(&mut self, fd: Fd) -> FsResult<DescriptorFlags> {
        Ok(match self.opened(&fd)? {
            Opened::File(open) if open.writable => DescriptorFlags::READ | DescriptorFlags::WRITE,
            Opened::File(_) => DescriptorFlags::READ,
            Opened::Folder(_) => DescriptorFlags::READ | DescriptorFlags::MUTATE_DIRECTORY,
        })
    }

    async fn get_type(&mut self, fd: Fd) -> FsResult<DescriptorType> {
        Ok(match self.opened(&fd)? {
            Opened::File(_) => DescriptorType::RegularFile,
            Opened::Folder(_) => DescriptorType::Directory,
        })
    }

    async fn stat(&mut self, fd: Fd) -> FsResult<DescriptorStat> {
        self.metadata(&fd).map(convert::stat)
    }

    async fn stat_at(&mut self, fd: Fd, how: PathFlags, path: String) -> FsResult<DescriptorStat> {
        self.view.stat(&self.path(&fd, &path)?, follows(how)).map(convert::stat).map_err(fs_error)
    }

    async fn metadata_hash(&mut self, fd: Fd) -> FsResult<MetadataHashValue> {
        self.metadata(&fd).map(convert::identity)
    }

    async fn metadata_hash_at(&mut self, fd: Fd, how: PathFlags, path: String) -> FsResult<MetadataHashValue> {
        self.view.stat(&self.path(&fd, &path)?, follows(how)).map(convert::identity).map_err(fs_error)
    }

    async fn is_same_object(&mut self, a: Fd, b: Fd) -> wasmtime::Result<bool> {
        if let (Opened::Folder(a), Opened::Folder(b)) = (self.opened(&a)?, self.opened(&b)?) {
            return Ok(a == b);
        }
        let identity = |fd| self.metadata(fd).map(convert::identity).map(|hash| (hash.lower, hash.upper)).ok();
        Ok(identity(&a).is_some_and(|a| Some(a) == identity(&b)))
    }

    async fn set_times(&mut self, fd: Fd, access: NewTimestamp, change: NewTimestamp) -> FsResult<()> {
        let times = convert::times(access, change)?;
        match self.opened(&fd)? {
            Opened::File(open) => self.view.set_file_times(open, &times).map_err(fs_error),
            Opened::Folder(path) => self.view.set_times(path, true, &times).map_err(fs_error),
        }
    }

    async fn set_times_at(
        &mut self,
        fd: Fd,
        how: PathFlags,
        path: String,
        access: NewTimestamp,
        change: NewTimestamp,
    ) -> FsResult<()> {
        self.view.set_times(&self.path(&fd, &path)?, follows(how), &convert::times(access, change)?).map_err(fs_error)
    }

    async fn read_directory(&mut self, fd: Fd) -> FsResult<Resource<DirectoryEntryStream>> {
        let listing = self.view.list(&self.path(&fd, ".")?).map_err(fs_error)?;
        Ok(retyped(&self.table.push(listing)?))
    }

    async fn readlink_at(&mut self, fd: Fd, path: String) -> FsResult<String> {
        let target = self.view.read_link(&self.path(&fd, &path)?).map_err(fs_error)?;
        target.into_os_string().into_string().map_err(|_| ErrorCode::IllegalByteSequence.into())
    }

    async fn create_directory_at(&mut self, fd: Fd, path: String) -> FsResult<()> {
        self.view.make_folder(&self.path(&fd, &path)?).map_err(fs_error)
    }

    async fn remove_directory_at(&mut self, fd: Fd, path: String) -> FsResult<()> {
        self.view.remove_folder(&self.path(&fd, &path)?).map_err(fs_error)
    }

    async fn unlink_file_at(&mut self, fd: Fd, path: String) -> FsResult<()> {
        self.view.remove_file(&self.path(&fd, &path)?).map_err(fs_error)
    }

    async fn rename_at(&mut self, fd: Fd, from: String, to_fd: Fd, to: String) -> FsResult<()> {
        self.view.rename(&self.path(&fd, &from)?, &self.path(&to_fd, &to)?).map_err(fs_error)
    }

    async fn link_at(&mut self, _: Fd, _: PathFlags, _: String, fd: Fd, path: String) -> FsResult<()> {
        Err(fs_error(self.view.refuse_link(&self.path(&fd, &path)?)))
    }

    async fn symlink_at(&mut self, fd: Fd, _: String, path: String) -> FsResult<()> {
        Err(fs_error(self.view.refuse_link(&self.path(&fd, &path)?)))
    }
}
