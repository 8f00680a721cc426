//! `net` with names, an intranet and a company's proxy. `own_network.py` makes them up, in private namespaces.

use crate::support::*;

const PROXY: &str = "http://me:p%40ss@127.0.0.1:3128";

struct Network {
    world: World,
    variables: Vec<(&'static str, String)>,
}

impl Network {
    fn new() -> Self {
        const CERTIFY: &str = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out company.pem \
            -subj /CN=company -addext subjectAltName=DNS:far.test,DNS:web.test -addext basicConstraints=critical,CA:FALSE";
        let world = World::new();
        let folder = world.write("~/network/run.py", include_str!("own_network.py")).with_file_name("");
        run(world.program("openssl").args(CERTIFY.split_whitespace()).current_dir(folder), "").success();
        Self { world, variables: Vec::new() }
    }

    fn set(&mut self, variables: &[(&'static str, &str)]) {
        let value = |value: &str| value.replace('~', self.world.home.to_str().unwrap());
        self.variables = variables.iter().map(|(name, text)| (*name, value(text))).collect();
    }

    fn dispatch(&self, args: &[&str], event: &Value) -> Value {
        let mut command = self.world.program("unshare");
        command.args(["--map-root-user", "--mount", "--net", "python3"]).arg(self.world.path("~/network/run.py"));
        command.args([BINARY, "dispatch", "--json"]).args(args).envs(self.variables.iter().cloned());
        run(&mut command, event.to_string()).json()
    }

    /// What the line prints, and what it was refused.
    fn confined(&self, hosts: &[&str], line: &str) -> (String, Value) {
        self.world.user_settings(&starting(hosts, line));
        said(&self.dispatch(&[], &event("SessionStart")))
    }
}

fn starting(hosts: &[&str], line: &str) -> Value {
    let hook = command(&format!("{{ {line}\n}} 2>/dev/null; true"));
    on("SessionStart", [with(hook, json!({"capabilities": {"net": hosts}}))])
}

fn said(outcome: &Value) -> (String, Value) {
    (outcome["context"][0].as_str().unwrap_or_default().into(), outcome["hooks"][0]["refused"].clone())
}

#[test]
fn a_client_fails_where_it_would_on_its_own() {
    let network = Network::new();
    let urllib = "python3 -c 'import sys, urllib.request as web; web.urlopen(sys.argv[1]).read()'";
    // Works, is down, has no address, is not granted, breaks off.
    let urls = "web.test/hello web.test:81 none.test other.test web.test/reset";
    for client in ["curl -s", "curl -s --proxytunnel", "wget -qO- --tries=2 --waitretry=0", urllib] {
        let line = format!("for url in {urls}; do {client} http://$url >/dev/null && echo ok || echo failed; done");
        let (said, _) = network.confined(&["web.test", "web.test:81", "none.test"], &line);
        assert_eq!(said, "ok\nfailed\nfailed\nfailed\nfailed", "{client}");
    }
    let line = "wget -q http://web.test:81; echo wget $?; curl -s http://localhost:81; echo curl $?";
    assert_eq!(network.confined(&["web.test:81", "localhost:81"], line).0, "wget 8\ncurl 7");
}

#[test]
fn the_proxy_passes_requests_on_as_the_standard_says() {
    let network = Network::new();
    let exchange = |request: &str| {
        let line = format!(
            r#"python3 -c 'import os, socket
proxy = socket.create_connection(("127.0.0.1", int(os.environ["http_proxy"].rsplit(":")[2])))
proxy.sendall(b"{}"); proxy.shutdown(socket.SHUT_WR)
print(proxy.makefile("rb").read().decode().replace("\r\n", "|"))'"#,
            request.replace('|', "\\r\\n")
        );
        network.confined(&["web.test"], &line)
    };
    let echo = |seen: &str| {
        format!("HTTP/1.1 200 OK|Content-Length: {}|Connection: close||{seen}", seen.replace('|', "\r\n").len())
    };
    let end = "Connection: close||";
    for (request, expected) in [
        (
            "GET http://web.test?x=1 HTTP/1.1|Host: a|Connection: X-Hop|X-Hop: 1|TE: trailers|Proxy-Connection: a|X-End: 2||",
            echo(&format!("GET /?x=1 HTTP/1.1|Host: web.test|X-End: 2|{end}")),
        ),
        (
            "PUT http://web.test/all HTTP/1.1|Transfer-Encoding: chunked||2;a=b|hi|0||GET http://other.test/ HTTP/1.1||",
            echo(&format!("PUT /all HTTP/1.1|Host: web.test|Transfer-Encoding: chunked|{end}2|hi|0||")),
        ),
        (
            "PUT http://web.test/all HTTP/1.1|Content-Length: 2||hiGET http://other.test/ HTTP/1.1||",
            echo(&format!("PUT /all HTTP/1.1|Host: web.test|Content-Length: 2|{end}hi")),
        ),
        (
            "PUT http://web.test/hello HTTP/1.1|Expect: 100-continue|Content-Length: 2||hi",
            format!("HTTP/1.1 100 Continue||{}", echo("hello")),
        ),
        (
            "CONNECT web.test:80 HTTP/1.1||GET /all||rest",
            "HTTP/1.1 200 Connection established||HTTP/1.1 200 OK|Keep-Alive: timeout=5|Content-Length: 16||GET /all||rest".into(),
        ),
    ] {
        assert_eq!(exchange(request).0, expected);
    }
    for malformed in
        ["GET / HTTP/1.1||", "PUT http://web.test/ HTTP/1.1|Content-Length: 2|Transfer-Encoding: chunked||"]
    {
        let (said, refused) = exchange(malformed);
        assert_eq!(said, "");
        assert_has(&refused, "malformed");
    }
    let many = "curl -s -d x 'http://web.test/hello?[1-240]' -w '\\n' | grep -c hello";
    assert_eq!(network.confined(&["web.test"], many).0, "240");
}

#[test]
fn a_host_header_that_is_replaced_is_heard() {
    let network = Network::new();
    let asking_as = |host: &str| network.confined(&["web.test"], &format!("curl -s -H 'Host: {host}' web.test/hello"));
    assert_has(asking_as("other.test").1, "names another host");
    for same in ["web.test", "WEB.test:80"] {
        let (said, refused) = asking_as(same);
        assert_eq!(said, "hello");
        assert_lacks(refused, "names another host");
    }
}

#[test]
fn a_name_leads_inside_only_where_the_address_is_granted_too() {
    let network = Network::new();
    let get = |hosts: &[&str]| network.confined(hosts, &format!("curl -s http://{}/hello", hosts[0]));
    for hosts in
        [&["web.test"][..], &["wiki.test", "10.1.2.3"], &["wiki.test", "10.0.0.0/8"], &["inner.test", "127.0.0.1"]]
    {
        assert_eq!(get(hosts).0, "hello", "{hosts:?}");
    }
    let (said, refused) = get(&["wiki.test"]);
    assert_eq!((said.as_str(), &refused[0]["grant"]), ("", &json!(r#""net": ["10.1.2.3"]"#)));
    let (said, refused) = get(&["inner.test", "0.0.0.0/0"]);
    assert_eq!((said.as_str(), &refused[0]["grant"]), ("", &Value::Null));
    assert_has(&refused, "private address");

    let direct = "curl -s --noproxy '*' http://10.1.2.3/hello";
    assert_eq!(network.confined(&["10.0.0.0/8"], direct).0, "hello");
    assert_has(&network.confined(&["wiki.test"], direct).1, "10.1.2.3:80");
}

#[test]
fn a_command_works_behind_a_companys_proxy() {
    let mut network = Network::new();
    let authority = ("CURL_CA_BUNDLE", "~/network/company.pem");
    network.set(&[("HTTP_PROXY", PROXY), ("https_proxy", PROXY), ("NO_PROXY", "a.test, web.test"), authority]);
    let line = "for url in http://far.test https://far.test http://web.test http://other.test http://inner.test; do
        curl -s $url/hello; echo ,; done; curl -s -X TRACE http://far.test; env | grep -c 3128";
    assert_eq!(network.confined(&["far.test", "web.test", "inner.test"], line).0, "proxied,\nhello,\nhello,\n,\n,\n0");
    assert_eq!(network.world.read("~/network/asked"), "GET http://far.test/hello\nCONNECT far.test:443\n");

    let line = "curl -s https://far.test/hello";
    network.set(&[("ALL_PROXY", "socks5://me:p%40ss@127.0.0.1"), authority]);
    assert_eq!(network.confined(&["far.test"], line).0, "hello");
    network.set(&[("ALL_PROXY", "socks4://me:p%40ss@127.0.0.1"), authority]);
    assert_has(&network.confined(&["far.test"], line).1, "neither http:// nor socks5://");
}

#[test]
fn a_variable_shows_a_command_certificates_and_nothing_else() {
    let mut network = Network::new();
    let [key, certificate] = ["key", "company.pem"].map(|name| network.world.read(&format!("~/network/{name}")));
    let both = network.world.write("~/both.pem", format!("a note\n{key}{certificate}"));
    network.world.write("~/authorities/company.pem", &certificate);
    run(network.world.program("openssl").arg("rehash").arg(network.world.path("~/authorities")), "").success();
    network.set(&[("SSL_CERT_FILE", "~/both.pem"), ("GIT_SSL_CAINFO", "~/network/key")]);
    let line = format!("cat $SSL_CERT_FILE $GIT_SSL_CAINFO {}", both.display());
    assert_eq!(network.confined(&["web.test"], &line).0, certificate.trim());
    assert_eq!(network.confined(&[], &line).0, "");

    let line =
        "python3 -c 'import urllib.request as web; print(web.urlopen(\"https://web.test/hello\").read().decode())'";
    assert_eq!(network.confined(&["web.test"], line).0, "hello");
    network.set(&[("SSL_CERT_DIR", "~/authorities")]);
    assert_eq!(network.confined(&["web.test"], line).0, "hello");
    network.set(&[]);
    assert_eq!(network.confined(&["web.test"], line).0, "");
}

#[test]
fn only_the_system_chooses_the_proxy_of_a_policys_command() {
    let mut network = Network::new();
    network.set(&[("http_proxy", PROXY), ("CURL_CA_BUNDLE", "~/network/company.pem")]);
    let line = "curl -s http://web.test/hello; curl -s https://web.test/hello";
    network.world.write("policy.json", starting(&["web.test"], line).to_string());
    let dispatch = || said(&network.dispatch(&["--policy", "policy.json"], &event("SessionStart"))).0;
    network.world.write("~/network/environment", "");
    assert_eq!(dispatch(), "hello");
    network.world.write("~/network/environment", format!("HTTP_PROXY=\"{PROXY}\"\n"));
    assert_eq!(dispatch(), "proxied");
}

#[test]
fn a_component_works_behind_a_companys_proxy() {
    let mut network = Network::new();
    network.set(&[("all_proxy", PROXY), ("NODE_EXTRA_CA_CERTS", "~/network/company.pem")]);
    let steps = ["http://far.test", "https://far.test", "http://other.test", "http://web.test"]
        .map(|url| json!(["http", "GET", format!("{url}/hello")]));
    let hook = with(wasm("outreach"), json!({"config": steps, "capabilities": {"net": ["far.test", "web.test"]}}));
    let settings = before_tools([hook]);
    network.world.user_settings(&settings);
    let denied = "error: ErrorCode::HttpRequestDenied";
    assert_eq!(results(&network.dispatch(&[], &bash("ls"))), ["200 proxied", "200 hello", denied, "200 proxied"]);

    network.world.write("~/network/environment", "");
    network.world.user_settings(&json!({})).write("policy.json", settings.to_string());
    assert_eq!(results(&network.dispatch(&["--policy", "policy.json"], &bash("ls")))[3], "200 hello");
}

#[test]
fn only_the_system_chooses_the_authorities_of_a_policys_component() {
    let mut network = Network::new();
    let names = ["SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "CURL_CA_BUNDLE"];
    network.set(&names.map(|name| (name, "~/network/company.pem")));
    let steps = [json!(["http", "GET", "https://web.test/hello"])];
    let hook =
        with(wasm("outreach"), json!({"config": steps, "capabilities": {"net": ["web.test"], "env": ["SSL_*"]}}));
    network.world.write("policy.json", before_tools([hook]).to_string());
    let dispatch = || results(&network.dispatch(&["--policy", "policy.json"], &bash("ls"))).remove(0);
    network.world.write("~/network/environment", "");
    assert_has(dispatch(), "Tls");
    let bundle = network.world.path("~/network/company.pem");
    network.world.write("~/network/environment", format!("SSL_CERT_FILE={}\n", bundle.display()));
    assert_eq!(dispatch(), "200 hello");
}
