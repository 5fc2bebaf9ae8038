//! Which GitHub a remote is on, where its API is, and which token is meant for it.

use std::process::{Command, Stdio};

use crate::git::host_and_path;

const PUBLIC: &str = "github.com";
const TOKENS: [&str; 2] = ["GH_TOKEN", "GITHUB_TOKEN"];
const ENTERPRISE_TOKENS: [&str; 2] = ["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"];

/// A repository on some forge.
#[derive(Debug, PartialEq, Eq)]
pub struct RepoAddress {
    /// In lower case, with the port if the address is a web one.
    pub host: String,
    pub owner: String,
    pub name: String,
}

/// The way in to one GitHub's API.
#[derive(Debug, PartialEq, Eq)]
pub struct ApiAccess {
    pub api_url: String,
    pub token: String,
}

impl RepoAddress {
    /// Reads `https://host/owner/name.git`, `ssh://git@host/owner/name` or `git@host:owner/name`.
    pub fn parse(url: &str) -> Option<Self> {
        let (mut host, path) = host_and_path(url)?;
        if matches!(&*host, "ssh.github.com" | "www.github.com") {
            host = PUBLIC.to_owned();
        }
        let (owner, name) = path.trim_matches('/').split_once('/')?;
        let name = name.strip_suffix(".git").unwrap_or(name);
        let is_name = |part: &str| {
            !part.is_empty() && part.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
        };
        (is_name(owner) && is_name(name)).then(|| Self {
            host,
            owner: owner.to_owned(),
            name: name.to_owned(),
        })
    }

    /// `owner/name`
    pub fn full_name(&self) -> String {
        format!("{}/{}", self.owner, self.name)
    }
}

impl ApiAccess {
    /// `None` if nothing says that `host` is a GitHub, or there is no token for it.
    pub fn to(host: &str) -> Option<Self> {
        Self::find(host, variable, gh_login)
    }

    fn find(
        host: &str,
        variable: impl Fn(&str) -> Option<String>,
        login: impl Fn(&str) -> Option<String>,
    ) -> Option<Self> {
        let host_in = |name| variable(name).and_then(|url| Some(host_and_path(&url)?.0));
        let is_workflows_host = host_in("GITHUB_SERVER_URL").as_deref().unwrap_or(PUBLIC) == host
            || host_in("GITHUB_API_URL").as_deref() == Some(host);
        let is_cloud = host == PUBLIC || host.ends_with(".ghe.com");
        let is_named = variable("GH_HOST").is_some_and(|named| named.eq_ignore_ascii_case(host));

        // A token from the environment goes only to a host that is known to be a GitHub: any
        // other forge would be handed a credential that is not its own.
        let names = if is_cloud {
            TOKENS.to_vec()
        } else if is_named || is_workflows_host {
            [ENTERPRISE_TOKENS, TOKENS].concat()
        } else {
            Vec::new()
        };
        let token = names.into_iter().find_map(&variable).or_else(|| login(host))?;
        let api_url = match variable("GITHUB_API_URL") {
            Some(url) if is_workflows_host => url,
            _ if is_cloud => format!("https://api.{host}"),
            _ => format!("https://{host}/api/v3"),
        };
        Some(Self { api_url, token })
    }
}

/// A variable of the environment. An empty one is unset, as a workflow's missing secret is.
pub fn variable(name: &str) -> Option<String> {
    let value = std::env::var(name).ok()?;
    Some(value.trim().to_owned()).filter(|value| !value.is_empty())
}

/// The token that `gh auth login` stored for `host`.
fn gh_login(host: &str) -> Option<String> {
    let mut gh = Command::new("gh");
    gh.args(["auth", "token", &format!("--hostname={host}")]).stdin(Stdio::null());
    // gh would answer with one of these, whatever the host.
    for name in TOKENS.into_iter().chain(ENTERPRISE_TOKENS) {
        gh.env_remove(name);
    }
    let output = gh.output().ok().filter(|output| output.status.success())?;
    Some(String::from_utf8_lossy(&output.stdout).trim().to_owned()).filter(|it| !it.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn access(host: &str, variables: &[(&str, &str)]) -> Option<(String, String)> {
        let variable = |name: &str| {
            variables.iter().find(|(key, _)| *key == name).map(|(_, value)| (*value).to_owned())
        };
        let login = |host: &str| (host == "known.example").then(|| "stored".to_owned());
        ApiAccess::find(host, variable, login).map(|access| (access.api_url, access.token))
    }

    #[test]
    fn every_spelling_of_a_remote_gives_the_same_address() {
        for url in [
            "https://github.com/acme/shop",
            "https://me:secret@GitHub.com:443/acme/shop.git/",
            "git@github.com:acme/shop.git",
            "ssh://git@ssh.github.com:443/acme/shop.git",
        ] {
            let address = RepoAddress::parse(url).unwrap();
            assert_eq!((&*address.host, &*address.full_name()), (PUBLIC, "acme/shop"), "{url}");
        }
        for url in ["/srv/acme/shop.git", "file:///acme/shop", "https://forge.example/a/b/c"] {
            assert_eq!(RepoAddress::parse(url), None, "{url}");
        }
    }

    #[test]
    fn each_kind_of_host_has_its_own_api_and_token() {
        let variables = [
            ("GITHUB_TOKEN", "second"),
            ("GH_TOKEN", "first"),
            ("GH_ENTERPRISE_TOKEN", "enterprise"),
            ("GH_HOST", "git.example"),
        ];
        for (host, api_url, token) in [
            ("github.com", "https://api.github.com", "first"),
            ("acme.ghe.com", "https://api.acme.ghe.com", "first"),
            ("git.example", "https://git.example/api/v3", "enterprise"),
            ("known.example", "https://known.example/api/v3", "stored"),
        ] {
            assert_eq!(access(host, &variables), Some((api_url.into(), token.into())));
        }
    }

    #[test]
    fn a_token_never_goes_to_another_forge() {
        let variables = [
            ("GH_TOKEN", "ours"),
            ("GH_ENTERPRISE_TOKEN", "ours"),
            ("GITHUB_API_URL", "https://api.github.com"),
        ];
        assert_eq!(access("forge.example", &variables), None);
    }
}
