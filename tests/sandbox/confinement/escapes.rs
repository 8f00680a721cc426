//! Each way out of the confinement, beside what must still work.

use std::io::Write;
use std::net::{TcpListener, UdpSocket};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::net::{SocketAddr, UnixDatagram, UnixListener};
use std::process::Stdio;

use super::*;

#[test]
fn no_socket_reaches_anything() {
    as_each_user(|machine| {
        let (tcp, udp) = (TcpListener::bind("127.0.0.1:0").unwrap(), UdpSocket::bind("127.0.0.1:0").unwrap());
        let named = UnixListener::bind(machine.path("stream")).unwrap();
        let datagrams = UnixDatagram::bind(machine.path("datagrams")).unwrap();
        let name = format!("hookcell-test-{}", fastrand::u64(..));
        let unnamed = UnixListener::bind_addr(&SocketAddr::from_abstract_name(&name).unwrap()).unwrap();
        let (to_tcp, to_udp) = (tcp.local_addr().unwrap().port(), udp.local_addr().unwrap().port());
        let to_tcp = format!("('127.0.0.1', {to_tcp})");
        machine.expect(
            json!({"write": ["."]}),
            &[
                (&format!("socket.socket().connect({to_tcp})"), "EACCES"),
                (&format!("socket.socket().sendto(b'x', socket.MSG_FASTOPEN, {to_tcp})"), "EPERM"),
                (&format!("socket.socket().sendmsg([b'x'], [], socket.MSG_FASTOPEN, {to_tcp})"), "EPERM"),
                (&format!("socket.socket().sendto(b'x', {to_tcp})"), "EPIPE"),
                (&format!("socket.socket(proto=262).connect({to_tcp})"), "EACCES"),
                (&format!("socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', {to_udp}))"), "EACCES"),
                ("socket.socket().bind(('127.0.0.1', 0))", "EPERM"),
                ("socket.socket().listen()", "EPERM"),
                ("socket.socket().setsockopt(0, socket.IP_OPTIONS, bytes([131, 7, 4, 127, 0, 0, 2, 0]))", "ENOTSUP"),
                (
                    "s = socket.socket(); s.setsockopt(0, socket.IP_TOS, 16); s.setsockopt(6, socket.TCP_NODELAY, 1)",
                    "ok",
                ),
                ("socket.socket().setsockopt(1, socket.SO_BINDTODEVICE, b'lo')", "ENOTSUP"),
                ("socket.socket().setsockopt(6, 31, b'tls')", "ENOTSUP"),
                ("socket.socket().setsockopt(1, socket.SO_KEEPALIVE, 1)", "ok"),
                ("socket.socket(type=socket.SOCK_RAW, proto=1)", "EACCES"),
                ("socket.socket(socket.AF_NETLINK, socket.SOCK_RAW)", "EACCES"),
                ("socket.socket(socket.AF_PACKET, socket.SOCK_RAW)", "EACCES"),
                ("socket.socket(40)", "EACCES"),
                ("socket.socket(socket.AF_UNIX).connect('stream')", "EACCES"),
                ("socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b'x', 'datagrams')", "EPERM"),
                ("socket.socketpair(type=socket.SOCK_RAW)", "EPERM"),
                (&format!("socket.socketpair()[0].connect('\\0{name}')"), "EACCES"),
                ("a, b = socket.socketpair(type=socket.SOCK_SEQPACKET); a.sendto(b'x', 'datagrams'); b.recv(1)", "ok"),
                ("a, b = socket.socketpair(); a.send(b'x'); b.recv(1)", "ok"),
            ],
        );
        assert!(tcp.set_nonblocking(true).is_ok() && tcp.accept().is_err());
        assert!(udp.set_nonblocking(true).is_ok() && udp.recv(&mut [0]).is_err());
        assert!(datagrams.set_nonblocking(true).is_ok() && datagrams.recv(&mut [0]).is_err());
        for server in [named, unnamed] {
            assert!(server.set_nonblocking(true).is_ok() && server.accept().is_err());
        }
    });
}

#[test]
fn other_processes_cannot_be_signalled_traced_or_read() {
    as_each_user(|machine| {
        let mut bystander = machine.as_user(&["setsid", "sleep", "600"]).env("TOKEN", "secret").spawn().unwrap();
        let id = bystander.id();
        eventually(|| std::fs::read_to_string(format!("/proc/{id}/comm")).unwrap() == "sleep\n");
        machine.expect(
            json!({"read": ["/"]}),
            &[
                (&format!("os.kill({id}, 15)"), "EPERM"),
                (&format!("os.killpg({id}, 15)"), "EPERM"),
                (&format!("c('tgkill', {id}, {id}, 15)"), "EPERM"),
                (&format!("c('sigqueue', {id}, 15, None)"), "ENOSYS"),
                (&format!("os.pidfd_open({id})"), "ENOSYS"),
                (&format!("os.setpgid({id}, {id})"), "EPERM"),
                (&format!("fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, {id})"), "EPERM"),
                (&format!("fcntl.ioctl(socket.socket(), 0x8901, ({id}).to_bytes(4, 'little'))"), "ENOTTY"),
                (&format!("c('ptrace', 16, {id}, None, None)"), "ENOSYS"),
                (&format!("c('process_vm_readv', {id}, None, 0, None, 0, 0)"), "ENOSYS"),
                (&format!("os.setpriority(os.PRIO_PROCESS, {id}, 5)"), "EPERM"),
                (&format!("os.sched_setaffinity({id}, [0])"), "EPERM"),
                (&format!("resource.prlimit({id}, resource.RLIMIT_NOFILE, (1, 1))"), "EPERM"),
                (&format!("open('/proc/{id}/environ')"), "ENOENT"),
                (&format!("open('/proc/self/../{id}/cmdline')"), "ENOENT"),
                (&format!("os.open('/proc/{id}/fd/0', os.O_PATH)"), "EACCES"),
                ("os.kill(os.getppid(), 0); os.kill(0, 0)", "ok"),
                ("hookcell = int(open('/proc/self/stat').read().split()[3])", "ok"),
                (
                    "p = subprocess.Popen(['sleep', '600'], start_new_session=True); os.killpg(p.pid, 15); p.wait()",
                    "ok",
                ),
                ("os.nice(1); resource.setrlimit(resource.RLIMIT_NOFILE, (99, 99))", "ok"),
            ],
        );
        let line = "kill -0 $PPID; cat /proc/$PPID/environ /proc/$PPID/task/*/environ; cd /proc/$PPID; cat environ";
        let (said, _) = said(machine.dispatcher(telling(line, json!({"read": ["/"]}))).env("TOKEN", "secret"));
        assert_has(&said, "Operation not permitted");
        assert_lacks(&said, "secret");
        assert!(is_running(&id.to_string()));
        bystander.kill().and_then(|()| bystander.wait()).unwrap();
    });
}

#[test]
fn calls_that_the_filter_cannot_judge_do_not_exist() {
    as_each_user(|machine| {
        let mut cases = vec![
            ("syscall(425, 1, None)", "ENOSYS"),
            ("syscall(435, None, 0)", "ENOSYS"),
            ("syscall(437, -100, b'.', None, 0)", "ENOSYS"),
            ("syscall(444, None, 0, 1)", "ENOSYS"),
            ("c('unshare', 0x10000000)", "ENOSYS"),
            ("c('chroot', TMP.encode())", "ENOSYS"),
            ("c('shmget', 0, 4096, 0o600)", "ENOSYS"),
            ("c('inotify_init1', 0)", "ENOSYS"),
            // PR_SET_MM_MAP_SIZE, PR_SET_DUMPABLE and PR_SET_NAME.
            ("c('prctl', 35, 15, ctypes.create_string_buffer(8), 0, 0)", "EINVAL"),
            ("c('prctl', 4, 0, 0, 0, 0)", "EINVAL"),
            ("c('prctl', 15, b'hook', 0, 0, 0)", "ok"),
            ("os.mkfifo('fifo')", "EPERM"),
            ("os.mknod(TMP + '/device', 0o20600, os.makedev(1, 3))", "EPERM"),
            ("os.mkfifo(TMP + '/fifo')", "ok"),
            ("assert 'CapPrm:\\t0000000000000000' in open('/proc/self/status').read()", "ok"),
        ];
        if cfg!(target_arch = "x86_64") {
            cases.push(("syscall(0x40000000 + 39)", "ENOSYS"));
            cases.push(("syscall(56, 0x10000011, 0, 0, 0, 0)", "EPERM"));
        }
        machine.expect(json!({}), &cases);
    });
}

#[test]
fn no_call_changes_a_file_that_may_only_be_read() {
    as_each_user(|machine| {
        let file = machine.write("a", "text");
        machine.write("out/b", "");
        let state = || file.metadata().map(|found| (found.mode(), found.mtime(), found.len(), found.nlink())).unwrap();
        let before = state();
        machine.expect(
            json!({"read": ["."], "write": ["out"]}),
            &[
                ("handle = os.open('a', os.O_RDONLY)", "ok"),
                ("os.chmod('a', 0o777)", "EACCES"),
                ("os.chmod(handle, 0o777)", "EACCES"),
                ("os.chmod(f'/proc/self/fd/{handle}', 0o777)", "EACCES"),
                ("os.utime(handle, (0, 0))", "EACCES"),
                ("os.truncate('a', 0)", "EACCES"),
                ("os.open('a', os.O_RDONLY | os.O_TRUNC)", "EACCES"),
                ("open(f'/dev/fd/{handle}', 'w')", "EACCES"),
                ("os.chown('a', 1, 1)", "EPERM"),
                ("os.setxattr(handle, 'user.a', b'x')", "ENOTSUP"),
                ("fcntl.ioctl(handle, 0x40086602, bytes(8))", "ENOTTY"),
                ("os.link('a', TMP + '/hard')", "EXDEV"),
                ("os.symlink(os.path.abspath('a'), TMP + '/soft'); open(TMP + '/soft').read()", "ok"),
                ("open(TMP + '/soft', 'w')", "EACCES"),
                ("os.chmod(TMP + '/soft', 0o777)", "EACCES"),
                ("os.rename(TMP + '/soft', 'out/soft')", "EACCES"),
                ("os.mkdir(TMP + '/d'); os.rename(TMP + '/d', TMP + '/e')", "ok"),
                ("os.rename(TMP + '/e', 'out/e')", "EXDEV"),
                ("os.chmod('out/b', 0o4755); os.truncate('out/b', 3); os.utime('out/b', (0, 0))", "ok"),
                ("os.truncate('out/b', 1 << 40)", "EFBIG"),
                ("os.pwrite(os.open('out/b', os.O_WRONLY), b'x', 1 << 40)", "EFBIG"),
                ("handle = os.open('out/b', os.O_WRONLY); os.posix_fallocate(handle, 0, 9)", "ok"),
                ("c('fallocate', handle, 1, ctypes.c_long(0), ctypes.c_long(300 << 20))", "ENOTSUP"),
            ],
        );
        assert_eq!(state(), before);
        assert_eq!(machine.path("out/b").metadata().unwrap().permissions().mode() & 0o7777, 0o755);
    });
}

#[test]
fn a_secret_is_not_read_by_a_handle_a_link_or_a_racing_thread() {
    as_each_user(|machine| {
        machine.write(".env", "secret");
        machine.write("open", "fine");
        let race = "import threading; name = ctypes.create_string_buffer(b'open'); seen = set(); done = []
def swap():
    while not done: ctypes.memmove(name, b'.env', 4); ctypes.memmove(name, b'open', 4)
threading.Thread(target=swap).start()
for _ in range(3000):
    handle = ctypes.CDLL(None).open(name, 0)
    seen.add(os.read(handle, 9) if handle >= 0 else None); handle >= 0 and os.close(handle)
done.append(1); assert seen == {b'fine', None}, seen";
        machine.write("race.py", format!("import sys; sys.setswitchinterval(1e-5)\n{race}"));
        machine.expect(
            json!({"write": ["."]}),
            &[
                ("handle = os.open('.env', os.O_PATH)", "ok"),
                ("os.read(handle, 9)", "EBADF"),
                ("open(f'/proc/self/fd/{handle}')", "ENOENT"),
                ("open('/proc/self/cwd/.env')", "ENOENT"),
                ("os.symlink(os.path.abspath('.env'), TMP + '/link'); open(TMP + '/link')", "ENOENT"),
                ("os.rename('.env', TMP + '/moved')", "EACCES"),
                ("open('/etc/shadow')", "EACCES"),
                ("open('/etc/passwd')", "ok"),
                ("exec(open('race.py').read())", "ok"),
            ],
        );
    });
}

#[test]
fn the_terminal_descriptors_and_variables_are_not_inherited() {
    as_each_user(|machine| {
        machine.write("../secret", "secret");
        machine.write("event", bash("ls").to_string());
        let line = "cat <&7; cat /dev/fd/7; stty </dev/tty; ls /dev/pts; env; echo descriptors $(ls /proc/self/fd)";
        let handler = with(telling(line, json!({"env": ["GRANTED"]})), json!({"env": {"OWN": "own"}}));
        machine.user_settings(&before_tools([handler]));
        let dispatch = "stty </dev/tty >/dev/null && /proc/self/fd/9 dispatch <event 7<../secret";
        let mut terminal = machine.as_user(&["script", "--quiet", "--command", dispatch, "/dev/null"]);
        terminal.envs([("TOKEN", "secret"), ("GRANTED", "granted"), ("LC_ALL", "C"), ("SHELL", "/bin/sh")]);
        let shown = run(&mut terminal, "").stdout;
        assert_lacks(&shown, "secret");
        for part in [
            "7: Bad file",
            "/dev/tty: No such device",
            "GRANTED=granted",
            "OWN=own",
            "LC_ALL=C",
            "descriptors 0 1 2 3\r",
        ] {
            assert_has(&shown, part);
        }
    });
}

/// Each line leaves a process whose id it adds to `ids`.
const DETACHING: &str = r#"
    sleep 600 & echo $! >>ids
    setsid sh -c 'trap "" TERM HUP; (sleep 600 & echo $! >>ids)'
    set -m; sleep 600 & echo $! >>ids; set +m
    (setsid sh -c 'sleep 0.05; cat ids >/dev/null && echo $$ >>ids; exec sleep 600' &)
    until [ $(wc -l <ids) = 4 ]; do sleep 0.05; done"#;

#[test]
fn nothing_outlives_the_hook_its_timeout_or_hookcell() {
    as_each_user(|machine| {
        for (ending, timeout) in [("exit 0", 600), ("sleep 600", 3), ("touch ready; sleep 600", 600)] {
            machine.write("ids", "");
            let handler = confined(&format!("exec >/dev/null 2>&1; {DETACHING}; {ending}"), json!({"write": ["."]}));
            let mut dispatch = machine.dispatcher(with(handler, json!({"timeout": timeout})));
            dispatch.env("TMPDIR", &machine.top);
            let mut hookcell = dispatch.stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
            hookcell.stdin.take().unwrap().write_all(bash("ls").to_string().as_bytes()).unwrap();
            if ending.contains("ready") {
                eventually(|| machine.exists("ready"));
                assert!(machine.read("ids").lines().all(is_running));
                hookcell.kill().unwrap();
            }
            hookcell.wait().unwrap();
            assert_eq!(machine.read("ids").lines().count(), 4);
            eventually(|| !machine.read("ids").lines().any(is_running));
        }
    });
}
