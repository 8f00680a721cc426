//! Runs any program, and all that it starts, confined to a hook's capabilities. `docs/reference/confinement.md` says what that
//! promises.
//!
//! The invariant: a program runs with every bound in place, or not at all. What a path allows is decided in `rules`;
//! this module only makes the kernel ask. The mechanism is in `linux/`, whose `mod.rs` is the place to start.

mod environment;
#[cfg_attr(
    all(target_os = "linux", not(feature = "other-unix"), any(target_arch = "x86_64", target_arch = "aarch64")),
    path = "linux/mod.rs"
)]
#[cfg_attr(
    not(all(target_os = "linux", not(feature = "other-unix"), any(target_arch = "x86_64", target_arch = "aarch64"))),
    path = "elsewhere.rs"
)]
mod kernel;
mod layer;
mod outbox;
mod private_folders;
mod proxy;
mod scratch;

use std::collections::HashSet;
use std::ffi::OsStr;
use std::io;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::ExitStatus;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use hookcell_protocol::{Capabilities, HostGrant};

use self::environment::environment;
pub use self::environment::{concerns_hosts, names_a_proxy, sets};
pub use self::layer::Layer;
pub use self::outbox::Outbox;
pub use self::private_folders::PrivateFolders;
use self::proxy::Proxy;
pub use self::proxy::VARIABLES as PROXY_VARIABLES;
pub use self::scratch::{SCRATCH_ENDINGS, is_scratch_of};
use crate::hosts::authorities;
use crate::os::process::Capture;
use crate::os::spawn::Program;
use crate::{Hosts, View};

/// All that bounds one run of a program.
pub struct Confinement {
    /// Its files. What it is refused is noted in [`View::refusals`].
    pub view: View,
    /// The same folders that [`Reach::add_base`](crate::Reach::add_base) was given.
    pub folders: PrivateFolders,
    /// Its variables and hosts are taken from these.
    pub granted: Capabilities,
    /// Whether its writes last.
    pub effects: Effects,
}

/// What becomes of a program's writes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Effects {
    /// They go to the real place.
    Lasting,
    /// Writes are judged and noted as usual, but land in the temp folder, whether or not they are granted. No host
    /// can be reached.
    Discarded,
    /// Likewise, but they land in the layer that [`PrivateFolders::use_layer`] was given, and the granted hosts can be
    /// reached.
    Layered,
}

/// What `connect` may reach. The default is nothing.
#[derive(Debug, Clone, Default)]
pub(crate) struct Network {
    /// Those that spell an address, or `localhost`, are reached without the proxy too.
    pub granted: Vec<HostGrant>,
    pub proxy: Option<ProxyPort>,
    /// The threads that have just asked for the machine's addresses, each with a family that it may now probe.
    pub sorting: Arc<Mutex<HashSet<(i32, i32)>>>,
}

/// A proxy's port on `127.0.0.1`, which any user of the machine can connect to.
#[derive(Debug, Clone)]
pub(crate) struct ProxyPort {
    pub port: u16,
    /// Where the connections that were made for the program come from. Each is here before the proxy can accept it.
    callers: Arc<Mutex<HashSet<SocketAddr>>>,
}

impl ProxyPort {
    /// Whether a connection that was just accepted is the confined program's. Each is admitted once.
    pub fn admits(&self, peer: SocketAddr) -> bool {
        self.callers().remove(&peer)
    }

    fn callers(&self) -> MutexGuard<'_, HashSet<SocketAddr>> {
        self.callers.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Why this system cannot confine a program.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "each message says it")]
pub enum Unavailable {
    #[error("confinement needs Linux on x86-64 or aarch64")]
    OtherSystem,
    #[error(
        "confinement needs Landlock version 2 (Linux 5.19), which is missing, turned off or filtered out here; \
         gVisor has none, and Ubuntu 22.04 needs the kernel of linux-generic-hwe-22.04"
    )]
    Landlock,
    #[error(
        "another sandbox already supervises this process, and the kernel allows only one; under WSL2, \
         mirrored networking does that, and networkingMode=nat in .wslconfig ends it"
    )]
    Nested,
    #[error("the kernel refuses the system call filter: {0}")]
    Filter(io::Error),
    #[error("hookcell may not read the memory of its own children (see kernel.yama.ptrace_scope)")]
    MemoryAccess,
    #[error("/proc is missing, or shows another set of processes")]
    Proc,
}

/// Why a program did not run.
#[derive(Debug, thiserror::Error)]
pub enum ConfineError {
    /// This system cannot confine.
    #[error("it cannot be confined here, and so does not run: {0}")]
    Unavailable(#[from] Unavailable),
    /// The confinement was in place, and the program did not start.
    #[error("{0}")]
    Start(io::Error),
    /// A step of the confinement failed.
    #[error("its confinement failed: {0}")]
    Setup(#[from] io::Error),
}

/// Why no program could be confined here, if none could. It is for telling people beforehand: [`run`] never asks it.
pub fn obstacle() -> Option<&'static ConfineError> {
    static OBSTACLE: LazyLock<Option<ConfineError>> = LazyLock::new(|| kernel::probe().err());
    OBSTACLE.as_ref()
}

/// Runs a program to its end. `None` is a timeout. When this returns or is dropped, nothing that it started lives on.
pub async fn run(
    mut program: Program,
    confinement: Confinement,
    input: &[u8],
    timeout: Duration,
    stdout: &mut Capture,
    stderr: &mut Capture,
) -> Result<Option<ExitStatus>, ConfineError> {
    let Confinement { view, folders, granted, effects } = &confinement;
    let granted_variables: Vec<String> =
        view.workspace().variables.shown_by(granted).into_keys().map(String::from).collect();
    let own_variables = std::mem::replace(&mut program.variables, environment(&granted_variables, folders, view));
    program.set_all(own_variables);
    for variable in ["TMPDIR", "XDG_CACHE_HOME"] {
        if let Some(folder) = program.variables.get(OsStr::new(variable)).map(PathBuf::from)
            && view.is_private(&folder)
        {
            view.refusals().note_stand_in(variable, folder);
        }
    }
    let is_trial = *effects != Effects::Lasting;
    let nothing = Capabilities::default();
    let hosts = Hosts::of(if *effects == Effects::Discarded { &nothing } else { granted }, view.refusals());
    let hosts = hosts.on_network(&view.workspace().variables);
    let _certificates =
        if hosts.grants_nothing() { Vec::new() } else { authorities::pass_on(&mut program, view, folders.temp())? };
    // The user's own proxy is out of the program's reach, and its address may hold a password.
    program.variables.retain(|name, _| !name.to_str().is_some_and(names_a_proxy));
    // Without a grant the proxy refuses everything, but it learns the name of the host that was wanted.
    let proxy = match Proxy::bind().await {
        Ok(proxy) => proxy,
        // A container may have no network at all.
        Err(_) if hosts.grants_nothing() => {
            return kernel::run(program, confinement, Network::default(), input, timeout, stdout, stderr).await;
        }
        Err(error) => return Err(error.into()),
    };
    let gate = ProxyPort { port: proxy.port, callers: Arc::default() };
    let network = Network { granted: hosts.granted().into(), proxy: Some(gate.clone()), ..Network::default() };
    program.set_all(proxy.variables());
    if is_trial || !hosts.grants_nothing() {
        // Node ignores the other variables without this one, and starts slower with it.
        program.set("NODE_USE_ENV_PROXY", "1");
    }
    tokio::select! {
        biased;
        ended = kernel::run(program, confinement, network, input, timeout, stdout, stderr) => ended,
        never = proxy.serve(&hosts, |peer| gate.admits(peer)) => match never {},
    }
}
