//! Connections, to servers of the test's own.

use std::net::TcpListener;

use hookcell_protocol::HostGrant;
use hookcell_sandbox::{Hosts, NetDenial, NetError, Refusal, Refusals};
use serde_json::json;

use crate::scene::capabilities;

#[tokio::test]
async fn only_a_granted_port_connects() {
    let servers = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
    let [open, closed] = servers.each_ref().map(|server| server.local_addr().unwrap().port());
    let refusals = Refusals::default();
    let hosts = Hosts::of(&capabilities(&json!({"net": [format!("localhost:{open}")]})), &refusals);
    hosts.connect("localhost", open).await.unwrap();
    assert!(matches!(hosts.connect("localhost", closed).await, Err(NetError::Refused(NetDenial::NotGranted))));

    let grant = Some(HostGrant::of("localhost", closed));
    let expected = Refusal::Connection { to: format!("localhost:{closed}"), why: NetDenial::NotGranted, grant };
    let heard = refusals.take();
    assert_eq!(heard.hindering.first(), Some(&expected));
    assert_eq!(heard.refused, [expected]);
}
