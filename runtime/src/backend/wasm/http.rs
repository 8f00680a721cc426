//! `wasi:http`, on top of [`Hosts`], which decides where a request may go.
//!
//! Each request has a connection of its own, and no redirect is followed. Bodies are held whole, within one limit
//! for the call.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use bytes::Bytes;
use hookcell_sandbox::{Carries, Hosts, NetDenial, NetError};
use http_body_util::{BodyExt, Full};
use hyper::body::Body;
use hyper::{Method, Request, Response, header};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::sync::Semaphore;
use tokio_rustls::TlsConnector;
use tokio_rustls::rustls::crypto::ring;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, ServerName};
use tokio_rustls::rustls::{ClientConfig, RootCertStore};
use wasmtime_wasi_http::io::TokioIo;
use wasmtime_wasi_http::{Error, RequestOptions, WasiBody, WasiHttpHooks};

use crate::base::limits;

/// Each holds a descriptor. Further requests wait their turn.
const AT_ONCE: usize = 8;

type Pending<T> = Box<dyn Future<Output = Result<T, Error>> + Send>;

/// One call's requests.
#[derive(Clone)]
pub struct Requests(Arc<Shared>);

struct Shared {
    hosts: Hosts,
    requests: AtomicUsize,
    body_bytes: AtomicUsize,
    tls: OnceLock<TlsConnector>,
    turns: Semaphore,
}

struct Destination {
    host: String,
    port: u16,
    is_tls: bool,
}

impl Requests {
    pub fn new(hosts: Hosts) -> Self {
        Self(Arc::new(Shared {
            hosts,
            requests: 0.into(),
            body_bytes: 0.into(),
            tls: OnceLock::new(),
            turns: Semaphore::new(AT_ONCE),
        }))
    }

    async fn send(self, request: Request<WasiBody>, options: RequestOptions) -> Result<Response<WasiBody>, Error> {
        let to = Destination::of(&request)?;
        let hosts = &self.0.hosts;
        if self.0.requests.fetch_add(1, Ordering::Relaxed) >= hookcell_sandbox::limits::REQUESTS {
            return Err(http_error(hosts.refuse(&to.host, to.port, NetDenial::RequestLimit)));
        }
        let _turn = self.0.turns.acquire().await;
        let carries = if to.is_tls { Carries::Bytes } else { Carries::PlainRequest };
        let connecting = within(options.connect_timeout, hosts.link(&to.host, to.port, carries));
        let link = connecting.await.ok_or(Error::ConnectionTimeout)?.map_err(http_error)?;

        let (mut head, body) = request.into_parts();
        if link.would_echo_credentials(head.method.as_str()) {
            return Err(http_error(hosts.refuse(&to.host, to.port, NetDenial::Malformed)));
        }
        if link.is_to_proxy {
            // The length must be the body's own, or the proxy could take the rest for a request to another host.
            head.headers.remove(header::CONTENT_LENGTH);
        } else {
            // Only a proxy is sent the whole address.
            let query = head.uri.query().map(|query| format!("?{query}")).unwrap_or_default();
            head.uri = format!("{}{query}", head.uri.path()).parse().map_err(|_| Error::HttpRequestUriInvalid)?;
        }
        if let Some(value) = link.authorization.and_then(|value| value.parse().ok()) {
            head.headers.insert(header::PROXY_AUTHORIZATION, value);
        }
        let stream = link.stream;
        let request = Request::from_parts(head, Full::new(self.collect(body, &to).await?));
        if !to.is_tls {
            return self.exchange(stream, request, &to, options).await;
        }
        let name = ServerName::try_from(to.host.trim_matches(['[', ']']).to_owned())
            .map_err(|_| Error::HttpRequestUriInvalid)?;
        let stream = self.0.tls.get_or_init(|| tls(hosts)).connect(name, stream).await.map_err(Error::Tls)?;
        self.exchange(stream, request, &to, options).await
    }

    async fn exchange(
        &self,
        stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
        request: Request<Full<Bytes>>,
        to: &Destination,
        options: RequestOptions,
    ) -> Result<Response<WasiBody>, Error> {
        let (mut sender, connection) = hyper::client::conn::http1::handshake(TokioIo::new(stream)).await?;
        let receiving = async move {
            let response = within(options.first_byte_timeout, sender.send_request(request)).await;
            let (head, body) = response.ok_or(Error::ConnectionReadTimeout)??.into_parts();
            let body = Full::new(self.collect(body, to).await?).map_err(|never| match never {});
            Ok(Response::from_parts(head, body.boxed_unsync()))
        };
        // An error of the connection also reaches the request.
        let driving = async {
            let _ = connection.await;
            std::future::pending().await
        };
        tokio::select! {
            response = receiving => response,
            never = driving => never,
        }
    }

    async fn collect<B>(&self, mut body: B, to: &Destination) -> Result<Bytes, Error>
    where
        B: Body<Data = Bytes, Error: Into<Error>> + Unpin,
    {
        let mut bytes = Vec::new();
        loop {
            let chunk = match body.frame().await {
                None => return Ok(bytes.into()),
                Some(frame) => frame.map_err(Into::into)?.into_data().unwrap_or_default(),
            };
            if self.0.body_bytes.fetch_add(chunk.len(), Ordering::Relaxed) + chunk.len() > limits::BODY_BYTES {
                return Err(http_error(self.0.hosts.refuse(&to.host, to.port, NetDenial::BodyLimit)));
            }
            bytes.extend_from_slice(&chunk);
        }
    }
}

impl WasiHttpHooks for Requests {
    fn send_request(
        &mut self,
        request: Request<WasiBody>,
        options: Option<RequestOptions>,
        _: Pending<()>,
    ) -> Pending<(Response<WasiBody>, Pending<()>)> {
        let sending = self.clone().send(request, options.unwrap_or_default());
        Box::new(async {
            let nothing_left: Pending<()> = Box::new(async { Ok(()) });
            Ok((sending.await?, nothing_left))
        })
    }
}

impl Destination {
    /// A tunnel could lead anywhere, and `user@host` can be read as two different hosts.
    fn of(request: &Request<WasiBody>) -> Result<Self, Error> {
        let authority = request.uri().authority().ok_or(Error::HttpRequestUriInvalid)?;
        if request.method() == Method::CONNECT || authority.as_str().contains('@') {
            return Err(Error::HttpRequestDenied);
        }
        let is_tls = request.uri().scheme_str() == Some("https");
        let port = authority.port_u16().unwrap_or(if is_tls { 443 } else { 80 });
        Ok(Self { host: authority.host().to_owned(), port, is_tls })
    }
}

fn http_error(error: NetError) -> Error {
    match error {
        NetError::Refused(NetDenial::NotGranted | NetDenial::Malformed | NetDenial::OtherHost) => {
            Error::HttpRequestDenied
        }
        NetError::Refused(NetDenial::Private) => Error::DestinationIpProhibited,
        NetError::Refused(NetDenial::RequestLimit) => Error::ConnectionLimitReached,
        NetError::Refused(NetDenial::BodyLimit) => Error::HttpResponseBodySize(Some(limits::BODY_BYTES as u64)),
        NetError::Refused(NetDenial::BadAnswer) => Error::HttpProtocolError,
        NetError::Refused(NetDenial::Busy) => Error::ConnectionTimeout,
        NetError::Refused(NetDenial::Upstream) => Error::ConfigurationError,
        NetError::LookUp(cause) => Error::DnsError { rcode: Some(cause.to_string()), info_code: None },
        NetError::Connect(cause) => Error::Connect(cause),
    }
}

/// `None` if the guest's own timeout passes. Without one, the hook's deadline ends the wait.
async fn within<T>(limit: Option<Duration>, work: impl Future<Output = T>) -> Option<T> {
    match limit {
        Some(limit) => tokio::time::timeout(limit, work).await.ok(),
        None => Some(work.await),
    }
}

/// Where Debian, Fedora, SUSE and macOS keep them. No variable is asked here: `Hosts` knows whose variables count.
const SYSTEM_AUTHORITIES: [&str; 4] = [
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
    "/etc/ssl/ca-bundle.pem",
    "/etc/ssl/cert.pem",
];

/// Trusts what the system trusts, and a company's own authorities. They are read at the first request.
fn tls(hosts: &Hosts) -> TlsConnector {
    static SYSTEM: OnceLock<RootCertStore> = OnceLock::new();
    let system = SYSTEM.get_or_init(|| {
        let mut roots = RootCertStore::empty();
        let bundle = SYSTEM_AUTHORITIES.iter().find_map(|file| CertificateDer::pem_file_iter(file).ok());
        roots.add_parsable_certificates(bundle.into_iter().flatten().flatten());
        roots
    });
    let mut roots = system.clone();
    roots.add_parsable_certificates(CertificateDer::pem_slice_iter(hosts.authorities().as_bytes()).flatten());
    #[allow(deprecated, reason = "the other provider needs CMake and minutes more to build")]
    let builder = ClientConfig::builder_with_provider(ring::default_provider().into());
    let builder = builder.with_safe_default_protocol_versions().expect("ring supports the default versions");
    Arc::new(builder.with_root_certificates(roots).with_no_client_auth()).into()
}
