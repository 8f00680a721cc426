//! Checks that a component is a hook, and gives it the WASI interfaces that it imports.

use std::sync::PoisonError;

use wasmtime::Engine;
use wasmtime::component::types::{ComponentFunc, ComponentItem, Type};
use wasmtime::component::{ComponentExportIndex, HasData, InstancePre, Linker, ResourceTable};
use wasmtime_wasi::WasiView;
use wasmtime_wasi::cli::{WasiCli, WasiCliView};
use wasmtime_wasi::clocks::{WasiClocks, WasiClocksView};
use wasmtime_wasi::p2::bindings::{cli, clocks, filesystem, io, random, sockets};
use wasmtime_wasi::random::{WasiRandom, WasiRandomView};
use wasmtime_wasi::sockets::{WasiSockets, WasiSocketsView};
use wasmtime_wasi_http::p2::bindings::http;
use wasmtime_wasi_http::{WasiHttp, WasiHttpView};

use super::cache::Code;
use super::engine::Vm;
use super::guest::Guest;
use super::wasi_files::HasFiles;
use super::{ComponentError, Lifetime, programs};
use crate::base::{Digest, text};

/// A component that is ready to instantiate.
pub struct Ready {
    pub digest: Digest,
    pub(super) vm: &'static Vm,
    pub(super) lifetime: Lifetime,
    pub(super) pre: InstancePre<Guest>,
    pub(super) handle: ComponentExportIndex,
    /// The SDK's second export, which takes a long text beside the event.
    pub(super) handle_write: Option<ComponentExportIndex>,
    /// Why the compiled code could not be cached.
    pub(super) uncached: Option<std::io::Error>,
}

/// Defining all of WASI costs more than a call does, so each interface is added when first imported.
pub struct SharedLinker {
    linker: Linker<Guest>,
    defined: Vec<String>,
}

impl SharedLinker {
    pub fn new(engine: &Engine) -> Self {
        Self { linker: Linker::new(engine), defined: Vec::new() }
    }
}

pub fn link(code: &Code, digest: Digest, lifetime: Lifetime) -> Result<Ready, ComponentError> {
    let Code { vm, component } = code;
    let handle = match component.get_export(None, "handle") {
        Some((ComponentItem::ComponentFunc(function), index)) if is_handle(&function, 2) => index,
        Some(_) => return Err(ComponentError::WrongHandle),
        None => {
            let shape = component.component_type();
            let is_program = shape.exports(&vm.engine).any(|(name, _)| name.starts_with("wasi:cli/run"));
            return Err(if is_program { ComponentError::Program } else { ComponentError::NoHandle });
        }
    };
    let handle_write = match component.get_export(None, "hookcell-sdk-handle-write") {
        Some((ComponentItem::ComponentFunc(function), index)) if is_handle(&function, 4) => Some(index),
        _ => None,
    };
    let unlinkable = |error: wasmtime::Error| ComponentError::Imports(text::excerpt(&error.to_string()));
    let mut shared = vm.linker.lock().unwrap_or_else(PoisonError::into_inner);
    for (import, _) in component.component_type().imports(&vm.engine) {
        let interface = import.split('@').next().unwrap_or(import);
        if !shared.defined.iter().any(|defined| defined == interface)
            && define(&mut shared.linker, interface).map_err(unlinkable)?
        {
            shared.defined.push(interface.to_owned());
        }
    }
    let pre = shared.linker.instantiate_pre(component).map_err(unlinkable)?;
    Ok(Ready { digest, vm, lifetime, pre, handle, handle_write, uncached: None })
}

/// Whether it takes that many strings, and returns a reply.
fn is_handle(function: &ComponentFunc, strings: usize) -> bool {
    let is_reply = |result: Type| match result {
        Type::Variant(reply) => (reply.cases().map(|case| (case.name, case.ty)))
            .eq(["proceed", "block", "fail"].map(|name| (name, Some(Type::String)))),
        _ => false,
    };
    function.params().map(|(_, kind)| kind).eq(std::iter::repeat_n(Type::String, strings))
        && function.results().map(is_reply).eq([true])
}

struct WasiIo;

impl HasData for WasiIo {
    type Data<'a> = &'a mut ResourceTable;
}

/// False if the interface is not one that hooks get.
fn define(linker: &mut Linker<Guest>, interface: &str) -> wasmtime::Result<bool> {
    if interface == programs::INTERFACE {
        return programs::add_to_linker(linker).map(|()| true);
    }
    macro_rules! interfaces {
        ($($data:ty, $view:expr => { $($name:literal: $($module:ident)::+ $(($options:expr))?,)* })*) => {
            match interface {
                $($($name => $($module)::+::add_to_linker::<Guest, $data>(linker, $($options,)? $view)?,)*)*
                _ => return Ok(false),
            }
        };
    }
    interfaces! {
        WasiIo, |guest| guest.ctx().table => {
            "wasi:io/error": io::error,
            "wasi:io/poll": io::poll,
            "wasi:io/streams": io::streams,
        }
        WasiClocks, Guest::clocks => {
            "wasi:clocks/monotonic-clock": clocks::monotonic_clock,
            "wasi:clocks/wall-clock": clocks::wall_clock,
        }
        WasiRandom, Guest::random => {
            "wasi:random/insecure": random::insecure,
            "wasi:random/insecure-seed": random::insecure_seed,
            "wasi:random/random": random::random,
        }
        WasiCli, Guest::cli => {
            "wasi:cli/environment": cli::environment,
            "wasi:cli/exit": cli::exit,
            "wasi:cli/stderr": cli::stderr,
            "wasi:cli/stdin": cli::stdin,
            "wasi:cli/stdout": cli::stdout,
            "wasi:cli/terminal-input": cli::terminal_input,
            "wasi:cli/terminal-output": cli::terminal_output,
            "wasi:cli/terminal-stderr": cli::terminal_stderr,
            "wasi:cli/terminal-stdin": cli::terminal_stdin,
            "wasi:cli/terminal-stdout": cli::terminal_stdout,
        }
        HasFiles, Guest::files => {
            "wasi:filesystem/preopens": filesystem::preopens,
            "wasi:filesystem/types": filesystem::types,
        }
        WasiHttp, Guest::http => {
            "wasi:http/outgoing-handler": http::outgoing_handler,
            "wasi:http/types": http::types(&Default::default()),
        }
        // Python imports these whether or not it uses them. Every use is denied.
        WasiSockets, Guest::sockets => {
            "wasi:sockets/instance-network": sockets::instance_network,
            "wasi:sockets/ip-name-lookup": sockets::ip_name_lookup,
            "wasi:sockets/network": sockets::network(&Default::default()),
            "wasi:sockets/tcp": sockets::tcp,
            "wasi:sockets/tcp-create-socket": sockets::tcp_create_socket,
            "wasi:sockets/udp": sockets::udp,
            "wasi:sockets/udp-create-socket": sockets::udp_create_socket,
        }
    }
    Ok(true)
}
