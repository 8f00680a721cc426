//! Every secret here is made up while the test runs, so that no scanner has reason to flag this file.

mod samples;

use guard_common::Environment;
use hookcell_sdk::testing::Project;
use hookcell_sdk::{Decision, Event, Reply, Value, json, serde_json};

use super::*;
use crate::component::answer;
use crate::providers::{PREFIXED, UNPREFIXED};
use crate::shape::{Alphabet, Part};

/// A seeded source of fake secrets.
struct Fakes(u64);

impl Fakes {
    fn text(&mut self, len: usize, alphabet: Alphabet) -> String {
        let choices: Vec<u8> = match alphabet {
            Alphabet::Hex => b"0123456789abcdef".into(),
            _ => (0..128).filter(|&byte| alphabet.holds(byte) && byte != b'=').collect(),
        };
        self.text_from(len, &choices)
    }

    fn text_from(&mut self, len: usize, choices: &[u8]) -> String {
        let mut next = || {
            self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            char::from(choices[(self.0 >> 33) as usize % choices.len()])
        };
        (0..len).map(|_| next()).collect()
    }

    fn part(&mut self, part: &Part) -> String {
        match *part {
            Part::Text(text) => text.into(),
            Part::Exactly(len, alphabet) | Part::AtLeast(len, alphabet) => self.text(len, alphabet),
            Part::Between(_, most, alphabet) => self.text(most.min(300), alphabet),
        }
    }

    /// Puts a fresh value in place of each of `<hex>`, `<mixed>`, `<short>`, `<base64>` and `<uuid>`.
    fn fill(&mut self, template: &str) -> String {
        template
            .replace("<hex>", &self.text(40, Alphabet::Hex))
            .replace("<mixed>", &self.text(36, Alphabet::Alnum))
            .replace("<short>", &self.text(16, Alphabet::Alnum))
            .replace("<base64>", &self.text(64, Alphabet::Base64).replace('-', "+").replace('_', "/"))
            .replace("<uuid>", &[8, 4, 4, 4, 12].map(|len| self.text(len, Alphabet::Hex)).join("-"))
            .replace("<private>", "PRIVATE KEY")
            .replace("<at>", "@")
    }
}

fn kinds(text: &str) -> Vec<&'static str> {
    scan::findings(text.as_bytes()).map(|finding| finding.kind).collect()
}

/// Random text now and then looks like words, so a few misses in a hundred are allowed.
fn assert_found(kind: &str, mut make: impl FnMut() -> String) {
    let missed: Vec<String> = (0..100).map(|_| make()).filter(|text| kinds(text) != [kind]).collect();
    assert!(missed.len() <= 5, "{kind}: {} of 100 missed, such as {}", missed.len(), missed[0]);
}

fn judge(event: impl Into<Event>, config: Value) -> Reply {
    answer(&event.into(), &serde_json::from_value(config).unwrap(), &Environment::default()).unwrap()
}

fn github_token() -> String {
    Fakes(1).fill("ghp_<mixed>")
}

/// Whether the shapes are right is for `samples` to show.
#[test]
fn no_shape_in_the_table_is_hidden_by_an_earlier_one() {
    let mut fakes = Fakes(2);
    for token in PREFIXED.iter().chain(UNPREFIXED).filter(|token| token.kind != "OpenAI-style key") {
        for prefix in token.prefixes {
            assert_found(token.kind, || {
                let body: String = token.body.iter().map(|part| fakes.part(part)).collect();
                format!("try {prefix}{body} now")
            });
        }
    }
}

#[test]
fn secrets_are_found_in_their_usual_surroundings() {
    let mut fakes = Fakes(3);
    for (kind, template) in [
        ("OpenAI-style key", "KEY=${KEY:-sk-<mixed>}"),
        ("GitHub token", r#"{"log": "first\nghp_<mixed>"}"#),
        ("GitHub token", "https://host/?next=t%3Dghp_<mixed>"),
        ("GitHub token", "密钥是ghp_<mixed>。"),
        ("Anthropic key", "sk-ant-api03-<mixed><mixed><mixed><mixed><mixed><mixed><mixed>"),
        ("GitHub token", "GITHUB_TOKEN=ghp_<mixed>"),
        ("key or token", "export DD_API_KEY=<hex>"),
        ("key or token", "HEROKU_API_KEY: <uuid>\r\n"),
        ("key or token", "aws_secret_access_key = <base64>"),
        ("key or token", r#"const MISTRAL_KEY: &'static str = "<mixed>";"#),
        ("key or token", r#"{\"clientSecret\": \"<mixed>\"}"#),
        ("key or token", "config['authToken'] = '<hex>'"),
        ("key or token", r#"client.setApiKey("<hex>")"#),
        ("key or token", r#"os.getenv("COHERE_API_KEY", "<mixed>")"#),
        ("key or token", "process.env.API_TOKEN || '<mixed>'"),
        ("key or token", "- name: SECRET_KEY_BASE\n  value: <hex>"),
        ("key or token", r#"<add key="ApiKey" value="<hex>" />"#),
        ("key or token", "curl -H 'Authorization: Bearer <mixed>' https://host"),
        ("key or token", "deploy --token <mixed> --prod"),
        ("key or token", "https://host/v1?api_key=<hex>&page=2"),
        ("key or token", "AccountName=logs;AccountKey=<base64>==;"),
        ("key or token", "My API key for the staging account is <hex>."),
        ("key or token", "Here is the access token:\n\n<hex>\n"),
        ("password", "PGPASSWORD=<short> psql"),
        ("password", "<password><short></password>"),
        ("password in a URL", "postgres://app:<short><at>localhost/app"),
        ("password in a URL", "redis://:<hex><at>cache.internal:6379"),
        ("password in a URL", "mongodb+srv://app:Winter2031!<at>cluster0.internal/app"),
        ("private key", "-----BEGIN RSA <private>-----\n<base64>\n"),
        ("private key", r#"{"private_key": "-----BEGIN <private>-----\n<base64>\n"}"#),
        ("private key", "-----BEGIN PGP <private> BLOCK-----\nVersion: 2\n\n<base64>"),
        ("private key", "Private-Lines: 1\r\n<base64>"),
    ] {
        assert_found(kind, || fakes.fill(template));
    }
}

#[test]
fn hashes_identifiers_placeholders_and_code_pass() {
    let mut fakes = Fakes(4);
    for template in [
        "commit <hex>\nrequest_id: <uuid>",
        "The token bug is fixed in <hex>",
        "The key for that commit is <hex>",
        r#""js-tokens": {"integrity": "sha512-<base64>=="}"#,
        "golang.org/x/oauth2 v0.21.0 h1:<base64>=",
        "  AppAuth: <hex>\n  FirebaseAuth: <hex>",
        "cache_key = '<hex>'\nIdempotency-Key: <uuid>\nkey: <hex>\ntoken: <uuid>",
        "public_key = '<base64>'\nnextPageToken: <mixed>\npassword_hash = '<hex>'",
        "STRIPE_KEY=pk_live_<mixed>\nUSDC_TOKEN = '0x<hex>'",
        "arn:aws:secretsmanager:eu-west-1:1:secret:<short>\nClientToken: <uuid>\nkey: mlkem.MLKEM1024PrivateKey",
        "API_KEY=\nCOMMIT=<hex>",
        "login(token='', '<mixed>')",
        "api_key = os.environ['API_KEY']\npassword = derivePasswordFromSeed2(seed)",
        "token: ${{ secrets.DEPLOY_TOKEN }}\nsecret = 'my-development-secret-2031'",
        "OPENAI_API_KEY=sk-proj-put-the-key-of-the-project-here-before-running",
        "class='sk-folding-cube-with-a-very-long-name-for-the-spinner'",
        "postgres://app:${PASSWORD}<at>db/app postgres://postgres:postgres<at>localhost",
        "https://host:8080/users/a<at>b.org",
        "-----BEGIN <private>-----\n...\n-----END <private>-----\n<base64>",
        "-----BEGIN CERTIFICATE-----\n<base64>\n-----BEGIN PUBLIC KEY-----\n<base64>",
        "data:image/png;base64,<base64>/EAA<mixed><mixed><mixed>+<base64>",
    ] {
        for text in (0..20).map(|_| fakes.fill(template)) {
            assert_eq!(kinds(&text), [""; 0], "{text}");
        }
    }
    for body in ["x".repeat(36), "0123456789ab".repeat(3), "a1b2c3d4e5f6".repeat(3), fakes.fill("<mixed>EXAMPLE")] {
        assert_eq!(kinds(&format!("GITHUB_TOKEN=ghp_{body}")), [""; 0], "{body}");
    }
}

#[test]
fn text_may_be_cut_anywhere() {
    let whole =
        Fakes(5).fill("é\\n%3D a://u:<short><at>h key for é is \"<mixed>\" token:\n -----BEGIN <private>--<base64>");
    for cut in 0..=whole.len() {
        let (head, tail) = whole.as_bytes().split_at(cut);
        assert!(scan::findings(head).chain(scan::findings(tail)).all(|finding| finding.line <= 2));
    }
}

#[test]
fn the_reason_names_kinds_and_lines_but_no_secret() {
    let prompt = format!("Use these:\n{}\n\n{}", github_token(), Fakes(6).fill("db_password=<short>"));
    let reason = "[secrets.prompt] The prompt seems to hold a secret: GitHub token on line 2, password on line 4. \
                  Take it out and send the prompt again. The user can let this call through with \
                  `hookcell allow`, or change the rule under \"rules\" in the config of secret-scan.";
    assert_eq!(judge(Project::default().prompt(&prompt), json!({})), Reply::block(reason));
}

#[test]
fn only_the_first_findings_are_listed() {
    let reply = judge(Project::default().shell(&format!("{}\n", github_token()).repeat(50)), json!({}));
    assert_eq!(reply.reason().unwrap().matches(" on line ").count(), MOST_FINDINGS);
}

#[test]
fn ask_softens_the_decision() {
    assert_eq!(judge(Project::default().shell(&github_token()), json!({"ask": true})).decision(), Decision::Ask);
}

#[test]
fn skipped_paths_cover_whole_names_and_only_writes() {
    let (project, token) = (Project::default(), github_token());
    let decide = |call| judge(call, json!({"skipPaths": ["tests/data", ".env"]})).decision();
    assert_eq!(decide(project.write("tests/data/a.json", &token)), Decision::Pass);
    assert_eq!(decide(project.write(".env", &token)), Decision::Pass);
    assert_eq!(decide(project.write(".env.example", &token)), Decision::Block);
    assert_eq!(decide(project.shell(&format!("echo {token} > .env"))), Decision::Block);
}

#[test]
fn a_skipped_kind_passes_under_any_name_and_hides_no_other() {
    let decide = |text: &str| judge(Project::default().prompt(text), json!({"skipKinds": ["github token"]})).decision();
    assert_eq!(decide(&format!("API_KEY={}", github_token())), Decision::Pass);
    assert_eq!(decide(&Fakes(7).fill("ghp_<mixed> npm_<mixed>")), Decision::Block);
}

#[test]
fn a_misspelled_setting_is_refused() {
    assert!(serde_json::from_value::<Config>(json!({"skipPath": []})).is_err());
}

fn redacted(output: Value) -> Option<Value> {
    let result = hookcell_sdk::testing::succeeded(Project::default().shell("./show"), output);
    judge(result, json!({})).output().cloned()
}

#[test]
fn a_result_loses_each_secret_whole_and_keeps_the_rest() {
    let mut fakes = Fakes(3);
    let long = fakes.text(600, Alphabet::Alnum);
    let key = fakes.fill("-----BEGIN <private>-----\n<base64>\n<base64>\n-----END <private>-----");
    let output = json!({
        "stdout": format!("é {} é\nAPI_KEY={long}\nnext", github_token()),
        "parts": [{"text": key, "password": fakes.fill("<short>"), "size": 3}],
    });
    let mark = |kind: &str| format!("{}{kind}]", redact::MARK);
    let expected = json!({
        "stdout": format!("é {} é\nAPI_KEY={}\nnext", mark("GitHub token"), mark("key or token")),
        "parts": [{"text": format!("-----{}--END PRIVATE KEY-----", mark("private key")), "password": mark("password"), "size": 3}],
    });
    assert_eq!(redacted(output), Some(expected.clone()));
    assert_eq!(redacted(expected), None);
}

#[test]
fn the_library_passes_the_components_cases_of_commands_and_they_cover_each_rule() {
    let text = include_str!("../../cases.json");
    let file: Value = serde_json::from_str(text).unwrap();
    let mut failures = Vec::new();
    for case in file["cases"].as_array().unwrap() {
        let Some(line) = case["command"].as_str() else { continue };
        let reply = judge(Project::default().shell(line), json!({}));
        let fits = |reason: &str| reply.reason().is_some_and(|said| said.contains(reason));
        if !case["expect"]["reason"].as_str().map_or(reply.decision() == Decision::Pass, fits) {
            failures.push(format!("{line}: {:?}", reply.reason()));
        }
    }
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
    // The cases of these two name the secret's kind in place of the rule.
    let mut others = RULES.iter().filter(|rule| ![IN_PROMPT.id, IN_WRITE.id].contains(&rule.id));
    assert_eq!(others.find(|rule| !text.contains(&format!("[{}]", rule.id))).map(|rule| rule.id), None);
}

#[test]
fn a_line_that_cannot_be_read_to_its_end_is_asked_about() {
    let decision = |line: &str| judge(Project::default().shell(line), json!({})).decision();
    assert_eq!(decision(&format!("{}cat .env", "a;".repeat(50_000))), Decision::Ask);
    assert_eq!(decision(&format!("{}cat .env{}", "( ".repeat(40), " )".repeat(40))), Decision::Ask);
    assert_eq!(decision(&"a;".repeat(2000)), Decision::Pass);
}
