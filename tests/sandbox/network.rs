//! `net`: a hook reaches the hosts that it was granted, and no others. Every server here is on the loopback address.

use crate::support::servers::{Server, TlsServer};
use crate::support::*;

fn requesting(hosts: &[String], steps: Value) -> Value {
    before_tools([with(wasm("outreach"), json!({"config": steps, "capabilities": {"net": hosts}}))])
}

fn get(url: String) -> Value {
    json!(["http", "GET", url])
}

#[test]
fn a_component_reaches_only_its_granted_hosts() {
    let (world, granted, other) = (World::new(), Server::start(), Server::start());
    let (port, other_port) = (granted.port, other.port);
    let steps = json!([
        ["http", "POST", format!("http://localhost:{port}/a?b"), "text"],
        get(format!("http://localhost:{port}/moved")),
        get(format!("http://localhost:{other_port}/")),
        get(format!("http://localhost:{port}@localhost:{other_port}/")),
        ["http", "CONNECT", format!("http://localhost:{port}/")],
        // The system reads this name as 127.0.0.1, without asking DNS.
        get(format!("http://127.1:{other_port}/")),
    ]);
    world.user_settings(&requesting(&[format!("localhost:{port}"), format!("127.1:{other_port}")], steps.clone()));
    let outcome = world.outcome(&bash("ls"));
    let denied = "error: ErrorCode::HttpRequestDenied";
    let expected = ["200 POST /a?b text", "302 ", denied, denied, denied, "error: ErrorCode::DestinationIpProhibited"];
    assert_eq!(results(&outcome), expected);
    let refused = &outcome["hooks"][0]["refused"];
    assert_eq!(refused[0]["grant"], format!("\"net\": [\"localhost:{other_port}\"]"));
    assert_eq!(refused[1]["reason"], "its name leads to a private address");

    world.user_settings(&requesting(&[], steps));
    assert_eq!(results(&world.outcome(&bash("ls"))), [denied; 6]);
    assert_eq!((granted.connections(), other.connections()), (2, 0));
}

#[test]
fn a_component_checks_the_servers_certificate() {
    let world = World::new();
    let server = TlsServer::start(&world);
    let steps = json!(["localhost", "127.0.0.1"].map(|host| get(format!("https://{host}:{}/hello", server.port))));
    world.user_settings(&requesting(&[format!("localhost:{}", server.port)], steps));
    let refused = "error: ErrorCode::TlsProtocolError";
    assert_eq!(results(&world.outcome(&bash("ls"))), [refused, refused]);
    let trusting =
        run(world.command(&["dispatch", "--json"]).env("SSL_CERT_FILE", &server.certificate), bash("ls").to_string());
    assert_eq!(results(&trusting.json()), ["200 hello", refused]);
}

#[test]
fn a_components_requests_and_bodies_are_bounded() {
    let (world, server) = (World::new(), Server::start());
    let (hosts, url) = ([format!("localhost:{}", server.port)], format!("http://localhost:{}", server.port));
    let outcome =
        world.user_settings(&requesting(&hosts, json!(vec![get(format!("{url}/")); 101]))).outcome(&bash("ls"));
    assert_eq!(results(&outcome)[99..], ["200 GET /", "error: ErrorCode::ConnectionLimitReached"]);
    assert_eq!(server.connections(), 100);

    for step in [get(format!("{url}/large")), json!(["http", "PUT", format!("{url}/"), 33 << 20])] {
        let outcome = world.user_settings(&requesting(&hosts, json!([step]))).outcome(&bash("ls"));
        assert_has(&results(&outcome)[0], "BodySize");
        assert_has(&outcome["hooks"][0]["refused"], "32 MiB of HTTP bodies");
    }
}

#[test]
fn a_policy_or_a_replay_takes_the_network_away() {
    let (world, server) = (World::new(), Server::start());
    let settings =
        requesting(&[format!("localhost:{}", server.port)], json!([get(format!("http://localhost:{}/", server.port))]));
    world.user_settings(&with(settings, json!({"audit": {"record": true}})));
    assert_eq!(results(&world.outcome(&bash("ls"))), ["200 GET /"]);
    world.write("policy.json", json!({"deniedCapabilities": ["net"]}).to_string());
    assert_has(&results(&world.outcome_with(&["--policy", "policy.json"], &bash("ls")))[0], "Denied");
    let replayed = world.run(&["replay", "--settings", world.path("~/.hookcell/settings.json").to_str().unwrap()]);
    assert_has(replayed.success().stdout, "Replayed 2 calls");
    assert_eq!(server.connections(), 1);
}

#[test]
fn a_new_host_or_program_needs_a_new_approval() {
    let settings =
        |capabilities| before_tools([with(wasm("outreach"), json!({"capabilities": capabilities}))]).to_string();
    let world = approving::approved(&settings(json!({})));
    for (capabilities, shown) in [
        (json!({"net": ["*.example.com"]}), "+     may connect to *.example.com"),
        (json!({"exec": ["git"]}), "+     may run git"),
    ] {
        world.write(approving::SETTINGS, settings(capabilities));
        assert_has(&world.outcome(&bash("ls"))["notices"], "have changed");
        assert_has(approving::trust(&world), shown);
    }
}

/// What the line prints, and the outcome.
fn confined(world: &World, hosts: &[String], line: &str) -> (String, Value) {
    let hook = with(
        command(&format!("{{ {line}\n}} 2>/dev/null; true")),
        json!({"capabilities": {"net": hosts, "read": ["."]}}),
    );
    let outcome = world.user_settings(&on("SessionStart", [hook])).outcome(&event("SessionStart"));
    (outcome["context"][0].as_str().unwrap_or_default().into(), outcome)
}

#[test]
fn a_command_reaches_only_its_granted_hosts() {
    let (world, granted, other) = (World::new(), Server::start(), Server::start());
    let hosts = [format!("localhost:{}", granted.port), format!("127.1:{}", other.port)];
    let python = "python3 -c 'import sys, urllib.request as web; print(web.urlopen(sys.argv[1]).read().decode())'";
    for (client, expected) in [
        ("curl -sf -d text", "POST /a text"),
        ("curl -s --noproxy '' -d text", "POST /a text"),
        ("curl -sf --noproxy '' --proxytunnel", "GET /a"),
        ("curl -sf --noproxy '*'", "GET /a"),
        (python, "GET /a"),
    ] {
        let (said, outcome) = confined(&world, &hosts, &format!("{client} http://localhost:{}/a", granted.port));
        assert_eq!((said.as_str(), &outcome["notices"]), (expected, &json!([])), "{client}");
        let (said, outcome) = confined(&world, &hosts, &format!("{client} http://localhost:{}/a", other.port));
        assert_eq!(said, "", "{client}");
        assert_eq!(outcome["hooks"][0]["refused"][0]["grant"], format!("\"net\": [\"localhost:{}\"]", other.port));
    }
    let (_, outcome) = confined(&world, &hosts, &format!("{python} http://127.1:{}/", other.port));
    assert_has(&outcome["hooks"][0]["refused"], "leads to a private address");
    // A name that is not granted is never looked up.
    let (_, outcome) = confined(&world, &[], "curl -sf https://hooks.invalid/");
    assert_has(&outcome["notices"], "add \"net\": [\"hooks.invalid\"]");
    assert_eq!((granted.connections(), other.connections()), (5, 0));
}

#[test]
fn a_command_speaks_tls_through_the_proxy() {
    let world = World::new();
    let server = TlsServer::start(&world);
    std::fs::copy(&server.certificate, world.path("server.crt")).unwrap();
    let line = format!("curl -sf --noproxy '' --cacert server.crt https://localhost:{}/hello", server.port);
    assert_eq!(confined(&world, &[format!("localhost:{}", server.port)], &line).0, "hello");
    assert_eq!(confined(&world, &[], &line).0, "");
}

#[test]
fn the_proxy_serves_nobody_but_its_hook() {
    let (world, server) = (World::new(), Server::start());
    let url = format!("http://localhost:{}/", server.port);
    let line = format!(
        "echo $http_proxy >out/a; mv out/a out/proxy; until [ -e done ]; do sleep 0.01; done; curl -sf --noproxy '' {url}"
    );
    let granted = json!({"net": [format!("localhost:{}", server.port)], "read": ["."], "write": ["out"]});
    world.write("out/.keep", "");
    world.user_settings(&on("SessionStart", [with(command(&line), json!({"capabilities": granted}))]));
    std::thread::scope(|scope| {
        let hook = scope.spawn(|| world.outcome(&event("SessionStart")));
        eventually(|| world.exists("out/proxy"));
        let stranger = run(world.program("curl").args(["-sf", "--proxy", world.read("out/proxy").trim(), &url]), "");
        world.write("done", "");
        assert_ne!(stranger.status, 0);
        assert_eq!(hook.join().unwrap()["context"], json!(["GET /"]));
    });
    assert_eq!(server.connections(), 1);
}
