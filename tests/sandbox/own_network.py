"""Runs its arguments on a made-up network. It must start in mount and network namespaces of its own."""

import base64
import fcntl
import socket
import ssl
import struct
import subprocess
import sys
import threading
from pathlib import Path

HERE = Path(__file__).parent
NAMES = {"web.test": "198.18.0.7", "wiki.test": "10.1.2.3", "inner.test": "127.0.0.1"}
# Only the proxies know this one.
FAR = "far.test"
USER, PASSWORD = b"me", b"p@ss"


def set_up():
    assert [name for _, name in socket.if_nameindex()] == ["lo"]
    with socket.socket() as control:
        fcntl.ioctl(control, 0x8914, struct.pack("16sH22x", b"lo", 1))
        for index, address in enumerate([NAMES["web.test"], NAMES["wiki.test"]]):
            request = struct.pack("16sH2x4s16x", b"lo:%d" % index, socket.AF_INET, socket.inet_aton(address))
            fcntl.ioctl(control, 0x8916, request)
    hosts = "127.0.0.1 localhost\n::1 localhost\n" + "".join(f"{address} {name}\n" for name, address in NAMES.items())
    for name, text in [("hosts", hosts), ("nsswitch.conf", "passwd: files\ngroup: files\nhosts: files dns\n")]:
        (HERE / name).write_text(text)
    for name in ["hosts", "nsswitch.conf", "environment"]:
        if (HERE / name).exists():
            subprocess.run(["mount", "--bind", HERE / name, f"/etc/{name}"], check=True)


def read_head(reader):
    head = b""
    while (line := reader.readline()) not in (b"", b"\r\n"):
        head += line
    return head


def web(client):
    """Answers with the request as it arrived, and like many servers closes without saying so."""
    reader = client.makefile("rb")
    head = read_head(reader)
    if b"/reset" in head:
        client.sendall(b"HTTP/1.0 200 OK\r\n\r\nhalf")
        client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        return
    if b"100-continue" in head:
        client.sendall(b"HTTP/1.1 100 Continue\r\n\r\n")
    length = head.partition(b"Content-Length: ")[2].partition(b"\r")[0]
    rest = reader.read() if b"/all" in head else reader.read(int(length or 0))
    body = b"hello" if b"/hello" in head else head + b"\r\n" + rest
    client.sendall(b"HTTP/1.1 200 OK\r\nKeep-Alive: timeout=5\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body))


def secure_web(client):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(HERE / "company.pem", HERE / "key")
    with context.wrap_socket(client, server_side=True) as secured:
        web(secured)


def proxy(client):
    head = read_head(client.makefile("rb", buffering=0))
    if not head:
        return
    with (HERE / "asked").open("ab") as asked:
        asked.write(head.partition(b" HTTP/")[0] + b"\n")
    if b"Basic " + base64.b64encode(USER + b":" + PASSWORD) not in head:
        client.sendall(b"HTTP/1.1 407 Who\r\nContent-Length: 0\r\n\r\n")
    elif head.startswith(b"CONNECT"):
        client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
        secure_web(client)
    else:
        client.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 7\r\n\r\nproxied")


def socks(client):
    for expected, answer in [
        (b"\5\2\0\2", b"\5\2"),
        (b"\1\2" + USER + b"\4" + PASSWORD, b"\1\0"),
        (b"\5\1\0\3\10" + FAR.encode() + struct.pack(">H", 443), b"\5\0\0\1" + bytes(6)),
    ]:
        assert client.recv(len(expected), socket.MSG_WAITALL) == expected
        client.sendall(answer)
    secure_web(client)


def serve(listener, answer):
    def attend(client):
        with client:
            answer(client)

    while True:
        threading.Thread(target=attend, args=(listener.accept()[0],), daemon=True).start()


set_up()
for port, answer in [(80, web), (443, secure_web), (3128, proxy), (1080, socks)]:
    threading.Thread(target=serve, args=(socket.create_server(("", port)), answer), daemon=True).start()
sys.exit(subprocess.run(sys.argv[1:], check=False).returncode)
