//! The repository as a reader of its docs meets it: which paths exist, and what its pages say.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use bstr::ByteSlice;

use crate::error::{Code, Error, Result};
use crate::git::{Files, Mode, Repo};
use crate::ledger::DocsSettings;
use crate::markdown::{self, Page, is_page};
use crate::text::extension;

const MAX_PAGE_BYTES: usize = 16 << 20;
const IMAGES: [&str; 7] = ["png", "svg", "jpg", "jpeg", "gif", "webp", "avif"];

pub struct DocsSite<'a, 'r> {
    pub repo: &'a Repo,
    pub settings: &'a DocsSettings,
    files: &'a Files<'r>,
    /// Each page's anchors, in lower case.
    anchors: RefCell<HashMap<String, Rc<BTreeSet<String>>>>,
    by_stem: OnceCell<HashMap<&'a str, Vec<&'a str>>>,
}

impl<'a, 'r> DocsSite<'a, 'r> {
    pub fn new(repo: &'a Repo, files: &'a Files<'r>, settings: &'a DocsSettings) -> Self {
        Self { repo, settings, files, anchors: RefCell::default(), by_stem: OnceCell::new() }
    }

    /// Every path, sorted. In the work tree, some may have been deleted: see [`Self::exists`].
    pub fn paths(&self) -> impl Iterator<Item = &'a str> + use<'a, 'r> {
        self.files.under("").filter_map(|file| file.path.to_str().ok())
    }

    /// The paths of the files whose name has the same [`stem`] as that of `path`.
    pub fn namesakes(&self, path: &str) -> &[&'a str] {
        let by_stem = self.by_stem.get_or_init(|| {
            let mut by_stem: HashMap<_, Vec<_>> = HashMap::new();
            self.paths().for_each(|path| by_stem.entry(stem(path)).or_default().push(path));
            by_stem
        });
        by_stem.get(stem(path)).map_or(&[], Vec::as_slice)
    }

    /// Whether there is a file or folder at `path`. Inside a submodule or behind a symbolic link,
    /// there may be.
    pub fn exists(&self, path: &str) -> Result<bool> {
        for file in self.files.under(path) {
            if self.files.identify(file)?.is_some() {
                return Ok(true);
            }
        }
        for (slash, _) in path.match_indices('/') {
            if let Some(above) = self.files.at(path[..slash].into()) {
                return Ok(matches!(self.files.identify(above)?, Some((Mode::Symlink, _))));
            }
        }
        Ok(false)
    }

    /// The page that a forge shows for `folder`; `""` is the top.
    pub fn readme_of(&self, folder: &str) -> Option<&'a str> {
        let names = ["README", "Readme", "readme", "index"];
        let mut pages = names.into_iter().flat_map(|name| self.namesakes(name)).copied();
        pages.find(|path| split(path).0 == folder && is_page(path))
    }

    /// A page's text and what it holds; `None` if no such page is there.
    pub fn page(&self, path: &str) -> Result<Option<(String, Page)>> {
        let Some(file) = self.files.at(path.into()).filter(|_| is_page(path)) else {
            return Ok(None);
        };
        let Some((_, id)) = self.files.identify(file)?.filter(|(mode, _)| mode.is_file()) else {
            return Ok(None);
        };
        let bytes = self.files.read(path.into(), id)?;
        if bytes.len() > MAX_PAGE_BYTES || !markdown::fits(&bytes) {
            let message = format!(
                "{path} is a page of more than {} MiB, or a very dense one",
                MAX_PAGE_BYTES >> 20
            );
            return Err(Error::new(Code::TooLarge, message)
                .hint("leave it out with `files` under [docs] in ledger.toml."));
        }
        let text = crate::text::decode(&bytes).into_owned();
        let page = Page::parse(&text);
        Ok(Some((text, page)))
    }

    /// The anchors of the page at `path`, in lower case; `None` if it is not a page.
    pub fn anchors(&self, path: &str) -> Result<Option<Rc<BTreeSet<String>>>> {
        if !self.anchors.borrow().contains_key(path)
            && let Some((_, page)) = self.page(path)?
        {
            let anchors = page.anchors().map(str::to_lowercase).collect();
            self.anchors.borrow_mut().insert(path.to_owned(), Rc::new(anchors));
        }
        Ok(self.anchors.borrow().get(path).cloned())
    }
}

pub fn is_image(path: &str) -> bool {
    IMAGES.contains(&extension(path).as_str())
}

/// A path's folder and its file name.
pub fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

/// A file's name up to the first dot, which `flow.drawio` and `flow.drawio.svg` share.
pub fn stem(path: &str) -> &str {
    let name = split(path).1;
    name.split('.').find(|part| !part.is_empty()).unwrap_or(name)
}

/// The path from the root that `target` means in `page`; `None` if it leaves the repository.
pub fn resolve(page: &str, target: &str) -> Option<String> {
    let folder = if target.starts_with('/') { "" } else { split(page).0 };
    let mut parts = Vec::new();
    for part in folder.split('/').chain(target.split('/')) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()?),
            name => parts.push(name),
        }
    }
    Some(parts.join("/"))
}
