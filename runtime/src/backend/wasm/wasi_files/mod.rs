//! `wasi:filesystem`, on top of [`View`]. This only translates; every decision is the sandbox crate's.
//!
//! The guest gets one preopen, a virtual `/`. WASI's own descriptors are never created: the table holds
//! hookcell's types under WASI's indices.

mod convert;
mod descriptor;
mod streams;

use std::path::PathBuf;

use hookcell_sandbox::{FileError, Listed, Listing, Opened, View};
use wasmtime::component::{HasData, Resource, ResourceTable};
use wasmtime_wasi::p2::bindings::filesystem::preopens;
use wasmtime_wasi::p2::bindings::filesystem::types::{
    self, Descriptor, DirectoryEntry, DirectoryEntryStream, ErrorCode,
};
use wasmtime_wasi::p2::{FsError, FsResult};

pub struct Files<'a> {
    pub view: &'a View,
    pub table: &'a mut ResourceTable,
}

pub struct HasFiles;

impl HasData for HasFiles {
    type Data<'a> = Files<'a>;
}

/// The same entry of the table under another type. The table checks the real type at each use.
fn retyped<A: 'static, B: 'static>(resource: &Resource<A>) -> Resource<B> {
    Resource::new_own(resource.rep())
}

impl Files<'_> {
    fn opened(&self, descriptor: &Resource<Descriptor>) -> FsResult<&Opened> {
        Ok(self.table.get(&retyped(descriptor))?)
    }

    /// `relative` under an open folder.
    fn path(&self, folder: &Resource<Descriptor>, relative: &str) -> FsResult<PathBuf> {
        match self.opened(folder)? {
            _ if relative.is_empty() => Err(ErrorCode::NoEntry.into()),
            Opened::Folder(folder) => Ok(folder.join(relative)),
            Opened::File(_) => Err(ErrorCode::NotDirectory.into()),
        }
    }
}

impl preopens::Host for Files<'_> {
    fn get_directories(&mut self) -> wasmtime::Result<Vec<(Resource<Descriptor>, String)>> {
        Ok(vec![(retyped(&self.table.push(Opened::Folder("/".into()))?), "/".into())])
    }
}

impl types::Host for Files<'_> {
    fn convert_error_code(&mut self, error: FsError) -> wasmtime::Result<ErrorCode> {
        error.downcast()
    }

    fn filesystem_error_code(&mut self, error: Resource<wasmtime::Error>) -> wasmtime::Result<Option<ErrorCode>> {
        Ok(self.table.get(&error)?.downcast_ref::<FileError>().map(convert::error_code))
    }
}

impl types::HostDirectoryEntryStream for Files<'_> {
    async fn read_directory_entry(
        &mut self,
        stream: Resource<DirectoryEntryStream>,
    ) -> FsResult<Option<DirectoryEntry>> {
        loop {
            match self.view.next_entry(self.table.get_mut(&retyped(&stream))?).map_err(convert::fs_error)? {
                Listed::Entry(name, kind) => return Ok(Some(DirectoryEntry { name, type_: convert::kind(kind) })),
                Listed::End => return Ok(None),
                Listed::NothingYet => tokio::task::yield_now().await,
            }
        }
    }

    fn drop(&mut self, stream: Resource<DirectoryEntryStream>) -> wasmtime::Result<()> {
        self.table.delete::<Listing>(retyped(&stream))?;
        Ok(())
    }
}
