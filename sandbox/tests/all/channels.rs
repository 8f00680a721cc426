//! FIFOs and unix sockets in the temp folder work, and lead to nobody else. Every socket here is the test's own.

use std::os::unix::net::UnixListener;
use std::path::PathBuf;
use std::time::Duration;

use hookcell_sandbox::confine::{self, Confinement, Effects, PrivateFolders};
use hookcell_sandbox::os::process::Capture;
use hookcell_sandbox::os::spawn::Program;
use hookcell_sandbox::{Heard, Scripts};
use rustix::fs::{CWD, FileType, Mode, mknodat};
use serde_json::json;

use crate::scene::{Scene, capabilities};

pub fn temp_of(scene: &Scene) -> PathBuf {
    let temp = scene.path("~/lasting/owner/tmp");
    std::fs::create_dir_all(&temp).unwrap();
    temp
}

/// Runs a line in a temp folder that lasts, and that the test can so fill beforehand.
pub async fn run(scene: &Scene, line: &str) -> (String, Heard) {
    let granted = json!({"write": ["."]});
    let mut folders = PrivateFolders::create("/tmp".as_ref()).unwrap();
    folders.keep_temp_in(&scene.path("~/lasting"), "owner", "1").unwrap();
    let mut reach = scene.reach(&granted);
    reach.add_base(folders.all(), &Scripts::default());
    let view = scene.view_of(reach, &granted);
    let refusals = view.refusals().clone();
    let confinement = Confinement { view, folders, granted: capabilities(&granted), effects: Effects::Lasting };
    let mut program = Program::new("bash", ["--norc", "-c", line], &temp_of(scene));
    program.set("PROJECT", &scene.workspace.root);
    let (mut stdout, mut stderr) = (Capture::new(4096), Capture::new(4096));
    let ended = confine::run(program, confinement, b"", Duration::from_secs(20), &mut stdout, &mut stderr).await;
    assert!(ended.unwrap().is_some(), "it timed out: {line}");
    (String::from_utf8(stdout.kept).unwrap(), refusals.take())
}

fn python(code: &str) -> String {
    format!("python3 - 2>&1 <<'END' | tail -1\nimport os, threading\nfrom socket import *\n{code}\nEND")
}

#[tokio::test]
async fn fifos_work_as_usual_and_go_with_their_run() {
    let scene = Scene::with(&[]);
    for (line, expected) in [
        ("mkfifo f; cat f & sleep 0.1; echo a >f; wait", "a\n"),
        ("mkfifo f; echo a >f & sleep 0.1; cat f", "a\n"),
        ("mkfifo f; : >f & cat f; echo ended", "ended\n"),
        ("mkfifo f g; (exec <f >g; read a; echo $a$a) & exec 3>f 4<g; echo b >&3; cat <&4", "bb\n"),
        ("umask 077; mkfifo f; stat -c %a f; chmod 640 f; mv f g; stat -c %a g; exec 3<>g", "600\n640\n"),
        ("mkfifo f; timeout 0.1 cat f; timeout 0.1 sh -c ': >f'; echo $?", "124\n"),
        ("mkfifo f; mv f $XDG_CACHE_HOME/f; exec 3<>$XDG_CACHE_HOME/f; echo $?", "0\n"),
        ("mkdir $XDG_CACHE_HOME/d; perl -e 'print rename shift, q(d)' $XDG_CACHE_HOME/d; rmdir d", "1"),
        ("for n in {1..80}; do mkfifo f && rm f; done; echo $?", "0\n"),
    ] {
        let (said, heard) = run(&scene, line).await;
        assert_eq!((said.as_str(), heard.hindering), (expected, vec![]), "{line}");
        assert_eq!(temp_of(&scene).read_dir().unwrap().count(), 0);
    }
}

#[tokio::test]
async fn its_own_sockets_work_as_usual() {
    let scene = Scene::with(&[]);
    let by_kind = "for kind in SOCK_STREAM, SOCK_SEQPACKET:
    server, client = socket(AF_UNIX, kind), socket(AF_UNIX, kind)
    server.bind(f's{kind}'); os.chmod(f's{kind}', 0o600); server.listen(); client.connect(server.getsockname())
    client.send(b'a'); assert server.accept()[0].recv(1) == b'a'
print('ran')";
    let pool = "import multiprocessing as m; print(*m.get_context('forkserver').Pool(1).map(str, ['ran']))";
    let node = "node -e 'const server = net.createServer(s => s.end(\"ran\\n\")).listen(\"n\", () =>
                net.connect(\"n\").on(\"end\", () => server.close()).pipe(process.stdout))'";
    for line in [python(by_kind), format!("python3 -c \"{pool}\""), node.into()] {
        let (said, heard) = run(&scene, &line).await;
        assert_eq!((said.as_str(), heard.hindering), ("ran\n", vec![]), "{line}");
    }
}

#[tokio::test]
async fn no_name_leads_to_a_socket_or_fifo_of_another_process() {
    let scene = Scene::with(&[]);
    let servers = [temp_of(&scene).join("theirs"), scene.path("theirs")].map(|path| UnixListener::bind(path).unwrap());
    mknodat(CWD, temp_of(&scene).join("pipe"), FileType::Fifo, Mode::RWXU, 0).unwrap();
    let own = "project = os.environ['PROJECT']; own = socket(AF_UNIX); own.bind('own'); os.mkfifo('fifo')";
    for attempt in [
        "socket(AF_UNIX).connect('theirs')",
        "os.remove('own'); os.symlink(project + '/theirs', 'own'); socket(AF_UNIX).connect('own')",
        "os.remove('own'); os.link('theirs', 'own'); socket(AF_UNIX).connect('own')",
        "os.link(project + '/theirs', 'linked')",
        "os.open('pipe', os.O_RDWR)",
        "os.remove('fifo'); os.link('pipe', 'fifo'); os.open('fifo', os.O_RDWR)",
        "os.chmod('theirs', 0o1777)",
        "socket(AF_UNIX).bind('\\0abstract')",
        "socket(AF_UNIX).bind('')",
        "socket(AF_UNIX).listen()",
        "socket().listen()",
        "socket(AF_UNIX).bind(project + '/new')",
        "os.symlink(project, 'out'); socket(AF_UNIX).bind('out/startup')",
        "os.symlink(project, 'out'); os.mkfifo('out/new')",
        "os.rename('own', project + '/new')",
        "os.rename('fifo', project + '/a.secret')",
        "os.link('fifo', project + '/new')",
    ] {
        let (said, heard) = run(&scene, &format!("rm -f own fifo out; {}", python(&format!("{own}\n{attempt}")))).await;
        assert!(said.contains("Error") && heard.hindering.len() == 1, "{attempt}: {said} {:?}", heard.hindering);
    }
    assert!(servers.iter().all(|server| server.set_nonblocking(true).is_ok() && server.accept().is_err()));
    assert_eq!(scene.workspace.root.read_dir().unwrap().count(), 1);
}

#[tokio::test]
async fn a_name_that_is_swapped_during_a_call_leads_to_no_other_socket() {
    let scene = Scene::with(&[]);
    let (temp, server) = (temp_of(&scene), UnixListener::bind(scene.path("theirs")).unwrap());
    let line = python(
        "reached = 0
for _ in range(500):
    own = socket(AF_UNIX)
    try: own.bind('s')
    except OSError: pass
    reached += socket(AF_UNIX).connect_ex('s') == 0
    try: os.remove('s')
    except OSError: pass
print(reached > 0)",
    );
    let is_done = std::sync::Arc::new(std::sync::atomic::AtomicBool::new(false));
    let (stops, theirs) = (is_done.clone(), scene.path("theirs"));
    let swapper = std::thread::spawn(move || {
        while !stops.load(std::sync::atomic::Ordering::Relaxed) {
            drop(std::fs::hard_link(&theirs, temp.join("next")));
            drop(std::fs::rename(temp.join("next"), temp.join("s")));
            std::thread::sleep(Duration::from_micros(300));
        }
    });
    let (said, _) = run(&scene, &line).await;
    is_done.store(true, std::sync::atomic::Ordering::Relaxed);
    swapper.join().unwrap();
    assert_eq!(said, "True\n");
    assert!(server.set_nonblocking(true).is_ok() && server.accept().is_err());
}
