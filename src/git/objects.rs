//! Reading and writing blobs.

use gix::objs::Kind;

use super::{Oid, Repo};
use crate::error::{Code, Context, Error, Result};

impl Repo {
    pub fn has_object(&self, id: Oid) -> bool {
        self.gix.has_object(id)
    }

    /// A handle for reading many blobs in no order. Each is stored as a change to another, and this
    /// one remembers more of those that it has worked out.
    pub fn for_many_reads(&self) -> Result<Self> {
        self.with_config(vec![("core.deltaBaseCacheLimit".into(), "64m".into())])
    }

    /// Whether this clone has `id`, as a blob.
    pub fn is_blob(&self, id: Oid) -> Result<bool> {
        Ok(self.gix.try_find_header(id)?.is_some_and(|header| header.kind() == Kind::Blob))
    }

    pub fn blob(&self, id: Oid) -> Result<Vec<u8>> {
        self.object(id, Kind::Blob)
    }

    /// A blob that other people wrote; `None`, without reading it, if it is over `limit` bytes.
    pub fn blob_within(&self, id: Oid, limit: usize) -> Result<Option<Vec<u8>>> {
        (self.blob_size(id)? <= limit as u64).then(|| self.blob(id)).transpose()
    }

    /// A blob's size, found without reading it.
    pub fn blob_size(&self, id: Oid) -> Result<u64> {
        Ok(self.gix.try_find_header(id)?.ok_or_else(|| missing(id))?.size())
    }

    pub fn write_blob(&self, bytes: &[u8]) -> Result<Oid> {
        Ok(self.gix.write_blob(bytes).map_err(cannot_write)?.detach())
    }

    /// The id that `bytes` would have as a blob. Nothing is written.
    pub fn hash_blob(&self, bytes: &[u8]) -> Result<Oid> {
        Ok(gix::objs::compute_hash(self.gix.object_hash(), Kind::Blob, bytes)?)
    }

    pub(super) fn object(&self, id: Oid, kind: Kind) -> Result<Vec<u8>> {
        let object = self.gix.try_find_object(id)?.ok_or_else(|| missing(id))?;
        if object.kind != kind {
            return Err(Error::new(Code::Git, format!("{id} is a {}, not a {kind}", object.kind)));
        }
        Ok(object.detach().data)
    }
}

pub(super) fn parse_oid(hex: &str) -> Result<Oid> {
    Oid::from_hex(hex.as_bytes()).context(Code::Git, format_args!("{hex:?} is not an object id"))
}

pub(super) fn cannot_write(cause: gix::Error) -> Error {
    Error::from(cause).about("cannot write to the repository").hint(
        "check that its .git folder is writable and that the disk has room; nothing was changed.",
    )
}

/// gix never fetches on demand, as git does in a partial clone.
fn missing(id: Oid) -> Error {
    Error::new(Code::Incomplete, format!("object {id} is not in this clone")).hint(
        "in a partial clone, `git lessons sync` fetches lessons and a checkout fetches code.\n\
         in any other, run `git fsck`.",
    )
}
