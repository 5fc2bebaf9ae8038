//! Where our job fits into a project's GitLab pipeline.

use std::fs;
use std::path::Path;

use serde::Deserialize;

use crate::text::{decode, extension};

pub const PIPELINE: &str = ".gitlab-ci.yml";
pub const OUR_JOB: &str = ".gitlab/lessons.yml";
/// For the pipelines of merge requests, and for those of branches.
pub const RULES: [&str; 2] = [
    r#"$CI_PIPELINE_SOURCE == "merge_request_event""#,
    r#"$CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH"#,
];
/// A job has this stage unless it names another.
const USUAL_STAGE: &str = "test";
/// A pipeline has merge-request pipelines only if it asks for them, in one of these ways.
const FOR_MERGE_REQUESTS: [&str; 3] =
    ["merge_request", "CI_MERGE_REQUEST", "MergeRequest-Pipelines"];

pub struct GitlabPipeline {
    /// One that the project has. With any other, the whole pipeline would be invalid.
    pub stage: String,
    runs_for_merge_requests: bool,
}

#[derive(Deserialize)]
struct PipelineFile {
    stages: Option<Vec<String>>,
}

impl GitlabPipeline {
    /// As far as `.gitlab-ci.yml` and the files under `.gitlab` tell.
    pub fn of(root: &Path) -> Self {
        let included = walkdir::WalkDir::new(root.join(".gitlab")).sort_by_file_name();
        let included =
            included.into_iter().flatten().map(walkdir::DirEntry::into_path).filter(|it| {
                matches!(&*extension(&it.to_string_lossy()), "yml" | "yaml")
                    && !it.ends_with(OUR_JOB)
            });
        let files = [root.join(PIPELINE)].into_iter().chain(included);
        let texts: Vec<String> =
            files.flat_map(fs::read).map(|bytes| decode(&bytes).into_owned()).collect();

        let documents = texts
            .iter()
            .flat_map(|text| serde_saphyr::from_str_multiple::<PipelineFile, Vec<_>>(text));
        let mut stages = documents.flatten().filter_map(|file| file.stages);
        let mut stages = stages.next().unwrap_or_default();
        stages.retain(|stage| !matches!(stage.as_str(), ".pre" | ".post"));
        let stage = stages.into_iter().min_by_key(|stage| stage != USUAL_STAGE);

        let mut code =
            texts.iter().flat_map(|text| text.lines()).flat_map(|it| it.split('#').next());
        Self {
            stage: stage.unwrap_or_else(|| USUAL_STAGE.into()),
            runs_for_merge_requests: code
                .any(|line| FOR_MERGE_REQUESTS.iter().any(|word| line.contains(word))),
        }
    }

    /// A merge request with a pipeline of its own goes by that alone. So our job must not start
    /// one that lacks the project's tests, nor be missing from one that has them.
    pub fn rule(&self) -> &'static str {
        RULES[usize::from(!self.runs_for_merge_requests)]
    }
}
