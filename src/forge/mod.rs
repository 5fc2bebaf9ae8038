//! The front door for forges: GitHub, GitLab, and findings in the forms that they show.

mod format;
pub mod github;
mod gitlab;
mod place;
mod sarif;
mod wording;
pub mod workflow_log;

pub use format::ForgeFormat;
pub use place::placed;
