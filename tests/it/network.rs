//! Proxies, redirects and silent servers, for downloads and for GitHub's API. Every host and every
//! proxy is on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};

use crate::hub::PERSON;
use crate::pull_request::on_github;
use crate::sandbox::{Run, Sandbox, tool};

const MISSING: &str = "404 Not Found";
/// `me:p@ss`, as it stands in an address and in a header.
const LOGIN: [&str; 2] = ["me:p%40ss", "Basic bWU6cEBzcw=="];

/// A server that plays a script on each connection.
struct Host {
    address: String,
    heard: Heard,
}

/// The head of each request.
#[derive(Clone, Default)]
struct Heard(Arc<Mutex<Vec<String>>>);

impl Host {
    fn playing(script: impl Fn(TcpStream, &Heard) + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (address, heard) = (listener.local_addr().unwrap().to_string(), Heard::default());
        let host = Self { address, heard: heard.clone() };
        std::thread::spawn(move || listener.incoming().for_each(|it| script(it.unwrap(), &heard)));
        host
    }

    /// `status` makes a status, and any headers after it, of the path that was asked for.
    fn answering(status: impl Fn(&str) -> String + Send + 'static) -> Self {
        Self::playing(move |mut stream, heard| heard.answer(&mut stream, &status))
    }

    fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    fn heard(&self) -> Vec<String> {
        self.heard.0.lock().unwrap().clone()
    }
}

impl Heard {
    /// The path of the next request.
    fn request(&self, stream: impl Read) -> Option<String> {
        let lines = BufReader::new(stream).lines().map_while(Result::ok);
        let head = Vec::from_iter(lines.take_while(|line| !line.is_empty())).join("\n");
        let path = head.split(' ').nth(1)?.to_owned();
        self.0.lock().unwrap().push(head);
        Some(path)
    }

    fn answer(&self, stream: &mut (impl Read + Write), status: impl Fn(&str) -> String) {
        if let Some(path) = self.request(&mut *stream) {
            let rest = "Content-Length: 0\r\nConnection: close\r\n\r\n";
            stream.write_all(format!("HTTP/1.1 {}\r\n{rest}", status(&path)).as_bytes()).unwrap();
        }
    }
}

fn download(repo: &Sandbox, hub: &str) -> Run {
    repo.with_env("HF_ENDPOINT", hub).lessons(["init", "--semantic", "--model", "acme/toy"])
}

#[test]
fn plain_requests_are_handed_to_the_proxy_unless_their_host_is_exempt() {
    let [host, proxy] = [(); 2].map(|()| Host::answering(|_| MISSING.into()));
    let (repo, _hub) = on_github();
    let repo = repo.with_env("GH_TOKEN", PERSON).with_env("GITHUB_API_URL", &host.url());
    let address = format!("http://{}@{}", LOGIN[0], proxy.address);

    download(&repo.with_env("HTTP_PROXY", &address), &host.url()).exits(2).says("404");
    repo.with_env("all_proxy", &address).lessons(["propose"]).exits(2).says("404");

    assert_eq!((proxy.heard().len(), host.heard().len()), (2, 0));
    for head in proxy.heard() {
        assert!(head.starts_with(&format!("GET {}/", host.url())), "{head}");
        assert!(head.contains(&format!("proxy-authorization: {}", LOGIN[1])), "{head}");
    }

    let repo = repo.with_env("HTTP_PROXY", &address).with_env("NO_PROXY", "x.test, 127.0.0.0/8");
    download(&repo, &host.url()).exits(2).says("404");
    assert_eq!((proxy.heard().len(), host.heard().len()), (2, 1));
    assert!(!host.heard()[0].contains("authorization"));
}

#[test]
fn tls_goes_through_a_tunnel_and_is_checked_against_the_systems_roots() {
    let Some(openssl) = tool("openssl") else { return };
    let (repo, _hub) = on_github();
    let request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test \
        -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE \
        -keyout ../key.pem -out ../cert.pem";
    repo.run(openssl.to_str().unwrap(), request.split(' ')).succeeds();
    let [key, cert] = ["key.pem", "cert.pem"].map(|name| repo.beside(name));
    #[expect(deprecated, reason = "it is the provider that the program has")]
    let provider = rustls::crypto::ring::default_provider();
    let tls = rustls::ServerConfig::builder_with_provider(provider.into())
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(
            vec![CertificateDer::from_pem_file(&cert.dir).unwrap()],
            PrivateKeyDer::from_pem_file(&key.dir).unwrap(),
        );
    let tls = Arc::new(tls.unwrap());
    // It plays the host at the tunnel's far end too.
    let proxy = Host::playing(move |mut stream, heard| {
        heard.request(&stream);
        stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n").unwrap();
        let session = rustls::ServerConnection::new(tls.clone()).unwrap();
        heard.answer(&mut rustls::StreamOwned::new(session, stream), |_| MISSING.into());
    });
    let host = Host::playing(|_, _| {});
    let repo = (repo.with_env("GH_TOKEN", PERSON))
        .with_env("GITHUB_API_URL", &format!("https://{}", host.address))
        .with_env("HTTPS_PROXY", &format!("{}@{}", LOGIN[0], proxy.address));

    repo.with_env("SSL_CERT_FILE", cert.path()).lessons(["propose"]).exits(2).says("404");

    let [outer, inner] = &proxy.heard()[..] else { panic!("{:?}", proxy.heard()) };
    assert!(outer.starts_with(&format!("CONNECT {} ", host.address)), "{outer}");
    assert!(outer.contains(LOGIN[1]) && !outer.contains(PERSON), "{outer}");
    assert!(inner.contains(PERSON) && !inner.contains(LOGIN[1]), "{inner}");
    download(&repo, &format!("https://{}", host.address)).exits(2).says("certificate");
}

#[test]
fn a_socks_proxy_is_used_and_a_proxy_that_fails_is_named_without_its_password() {
    let socks = Host::playing(|mut stream, heard| {
        // The greeting and its answer, then the request for an IPv4 address and its answer.
        for (asked, answer) in [(3, &[5, 0][..]), (10, &[5, 0, 0, 1, 0, 0, 0, 0, 0, 0])] {
            stream.read_exact(&mut vec![0; asked]).unwrap();
            stream.write_all(answer).unwrap();
        }
        heard.answer(&mut stream, |_| MISSING.into());
    });
    let (repo, host) = (Sandbox::with_ledger(), Host::playing(|_, _| {}));
    download(&repo.with_env("ALL_PROXY", &format!("socks5://{}", socks.address)), &host.url())
        .says("404");
    assert!(socks.heard()[0].starts_with("GET /acme/toy/"));

    let strict = Host::answering(|_| "407 Proxy Authentication Required".into());
    let repo = repo.with_env("HTTPS_PROXY", &format!("http://me:wrong@{}", strict.address));
    download(&repo, &format!("https://{}", host.address))
        .exits(2)
        .says(&format!("the proxy {}", strict.url()))
        .omits("wrong");
}

#[test]
fn no_redirect_carries_credentials_to_another_host() {
    let elsewhere = Host::answering(|path| match path {
        "/first" => "302 Found\r\nLocation: second".into(),
        _ => MISSING.into(),
    });
    let away = format!("302 Found\r\nLocation: {}/first", elsewhere.url());
    let host = Host::answering(move |path| match path {
        "/moved" => away.clone(),
        _ => "301 Moved Permanently\r\nLocation: /moved".into(),
    });
    let (repo, _hub) = on_github();

    let api = repo.with_env("GH_TOKEN", PERSON).with_env("GITHUB_API_URL", &host.url());
    api.lessons(["propose"]).exits(2).says("404");
    download(&repo, &format!("http://{}@{}", LOGIN[0], host.address)).exits(2).says("404");

    let shown = |host: &Host| {
        let shown_in = |head: &String| [PERSON, LOGIN[1]].into_iter().find(|it| head.contains(it));
        Vec::from_iter(host.heard().iter().map(shown_in))
    };
    assert_eq!(shown(&host), [PERSON, PERSON, LOGIN[1], LOGIN[1]].map(Some));
    assert_eq!(shown(&elsewhere), [None; 4]);
}

#[test]
fn a_download_that_stalls_is_cut_short_or_goes_in_a_circle_ends_with_the_cause() {
    let repo = Sandbox::with_ledger();
    let sending = |sent: &'static str, hangs_up: bool| {
        Host::playing(move |mut stream, heard| {
            heard.request(&stream);
            stream.write_all(sent.as_bytes()).unwrap();
            if !hangs_up {
                heard.request(&stream);
            }
        })
    };
    let half = "HTTP/1.1 200 OK\r\nContent-Length: 4\r\n\r\nha";
    for host in [sending("", false), sending(half, false)] {
        let repo = repo.with_env("HF_HUB_DOWNLOAD_TIMEOUT", "1");
        download(&repo, &host.url()).exits(2).says("nothing came for 1 s");
    }
    download(&repo, &sending(half, true).url()).exits(2).says("cannot download");
    let circle = Host::answering(|_| "302 Found\r\nLocation: /again".into());
    download(&repo, &circle.url()).exits(2).says("redirected more than 10 times");
}
