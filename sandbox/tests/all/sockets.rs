//! Which refused sockets hinder a command. Every socket here is the test's own.

use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixListener};
use std::time::Duration;

use hookcell_protocol::Capabilities;
use hookcell_sandbox::confine::{self, Confinement, Effects, PrivateFolders};
use hookcell_sandbox::os::process::Capture;
use hookcell_sandbox::os::spawn::Program;
use hookcell_sandbox::{Feature, Refusal, Scripts};
use serde_json::json;

use crate::scene::Scene;

/// What hinders the line, apart from files.
async fn hindering(scene: &Scene, line: &str) -> Vec<String> {
    let folders = PrivateFolders::create("/tmp".as_ref()).unwrap();
    let mut reach = scene.reach(&json!({}));
    reach.add_base(folders.all(), &Scripts::default());
    let view = scene.view_of(reach, &json!({}));
    let refusals = view.refusals().clone();
    let confinement = Confinement { view, folders, granted: Capabilities::default(), effects: Effects::Lasting };
    let program = Program::new("bash", ["--norc", "-c", line], &scene.workspace.root);
    let (mut stdout, mut stderr) = (Capture::new(4096), Capture::new(4096));
    let ended = confine::run(program, confinement, b"", Duration::from_secs(60), &mut stdout, &mut stderr).await;
    assert_ne!(ended.unwrap().expect("it timed out").code(), Some(127), "{line}");
    let named = refusals.take().hindering.into_iter().filter_map(|refusal| match refusal {
        Refusal::Feature { feature: Feature::Sockets, what } => Some(what),
        Refusal::Connection { to, .. } => Some(to),
        Refusal::LookUp => Some("a look-up".into()),
        _ => None,
    });
    named.collect()
}

fn python(code: &str) -> String {
    format!("python3 -c 'from socket import *; {code}'")
}

#[tokio::test]
async fn a_refused_socket_hinders() {
    let scene = Scene::with(&[]);
    let (path, name) = (scene.workspace.root.join("own.sock"), format!("hookcell-test-{}", std::process::id()));
    let _named = UnixListener::bind(&path).unwrap();
    let _unnamed = UnixListener::bind_addr(&SocketAddr::from_abstract_name(&name).unwrap()).unwrap();
    for (line, expected) in [
        ("curl -s --unix-socket own.sock http://a/".into(), path.to_str().unwrap()),
        (format!("curl -s --abstract-unix-socket {name} http://a/"), &format!("@{name}")),
        (python("socket(AF_INET, SOCK_DGRAM)"), "UDP"),
        (python("socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK)"), "a look-up"),
        (python("socket(AF_UNIX, SOCK_DGRAM)"), "unix datagrams"),
        (python("socket(AF_INET, SOCK_RAW, 1)"), "raw sockets"),
        (python("socket(AF_NETLINK, SOCK_RAW, 4)"), "netlink"),
    ] {
        assert_eq!(hindering(&scene, &line).await, [expected], "{line}");
    }
}

#[tokio::test]
async fn a_missing_socket_or_a_probe_hinders_nobody() {
    let scene = Scene::with(&[]);
    for line in [
        "curl -s --unix-socket missing.sock http://a/",
        &format!("curl -s --abstract-unix-socket hookcell-missing-{} http://a/", std::process::id()),
        "id; ls -l /; git --version",
        &python("getaddrinfo(\"localhost\", 80); getaddrinfo(None, 80)"),
    ] {
        assert_eq!(hindering(&scene, line).await, [""; 0], "{line}");
    }
}
