//! One call into a fresh instance, within its limits.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use hookcell_protocol::Capabilities;
use hookcell_sandbox::{FileError, Hosts, View};
use wasmtime::component::{ComponentType, Lift, ResourceTable};
use wasmtime::{CallHook, Store, Trap, UpdateDeadline};
use wasmtime_wasi::{I32Exit, WasiCtx, WasiCtxView, WasiView};
use wasmtime_wasi_http::{WasiHttpCtx, WasiHttpCtxView, WasiHttpView};

use super::Lifetime;
use super::engine::{self, STACK_KIB};
use super::http::Requests;
use super::limiter::Limiter;
use super::link::Ready;
use super::log_stream::LogStream;
use super::programs::{Confiner, Programs};
use super::stacks::InCall;
use super::wasi_files::Files;
use crate::base::limits::{self, MIB, Size};
use crate::base::text;
use crate::model::event::{Form, Payload};
use crate::model::{Exit, Failure, Hook, Refusal, Run, WasmHandler};

/// Streams, timers and the like. An open file takes up to four, so this is a backstop behind that limit.
const HANDLES: usize = 2048;
const RANDOM_BYTES: u64 = MIB as u64;

/// `reply` in hook.wit.
#[derive(ComponentType, Lift)]
#[component(variant)]
enum WitReply {
    #[component(name = "proceed")]
    Proceed(String),
    #[component(name = "block")]
    Block(String),
    #[component(name = "fail")]
    Fail(String),
}

/// The host's side of one instance.
pub struct Guest {
    wasi: WasiCtx,
    table: ResourceTable,
    limiter: Limiter,
    view: View,
    http: WasiHttpCtx,
    requests: Requests,
    programs: Programs,
}

impl WasiView for Guest {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.wasi, table: &mut self.table }
    }
}

impl WasiHttpView for Guest {
    fn http(&mut self) -> WasiHttpCtxView<'_> {
        WasiHttpCtxView { hooks: &mut self.requests, table: &mut self.table, ctx: &mut self.http }
    }
}

impl Ready {
    pub fn form(&self) -> Form {
        if self.handle_write.is_some() { Form::TextApart } else { Form::Whole }
    }

    pub async fn run(
        &self,
        hook: &Hook,
        handler: &WasmHandler,
        view: View,
        confiner: Option<Confiner>,
        payload: &Payload,
    ) -> Run {
        let remarks = self.uncached.iter().map(|cause| format!("is compiled anew at each start: {cause}")).collect();
        let _slot = self.vm.slots.acquire().await;
        let _ticking = match self.vm.clock.start(self.lifetime) {
            Ok(ticking) => ticking,
            Err(cause) => return Run::failed(Failure::error(format!("cannot start the sandbox's clock: {cause}"))),
        };
        let _in_call = (self.lifetime == Lifetime::OneEvent).then(InCall::begin);
        let log = LogStream::new();
        let mut store = Store::new(&self.vm.engine, Guest::new(hook, handler, view, confiner, &log));
        let deadline = Instant::now() + hook.timeout;
        set_limits(&mut store, deadline);
        let reply = tokio::time::timeout_at(deadline.into(), async {
            let instance = self.pre.instantiate_async(&mut store).await?;
            if let Some((apart, handle_write)) = payload.apart.as_ref().zip(self.handle_write) {
                let handle =
                    instance.get_typed_func::<(&str, &str, &str, &str), (WitReply,)>(&mut store, handle_write)?;
                return handle
                    .call_async(&mut store, (&payload.json, apart.field, &apart.text(), &handler.config))
                    .await;
            }
            let handle = instance.get_typed_func::<(&str, &str), (WitReply,)>(&mut store, self.handle)?;
            handle.call_async(&mut store, (&payload.json, &handler.config)).await
        })
        .await;

        let mut answer = match reply {
            Ok(Ok((WitReply::Proceed(text),))) => Exit::Proceed(text),
            Ok(Ok((WitReply::Block(text),))) => Exit::Block(text),
            Ok(Ok((WitReply::Fail(text),))) => Exit::Failed(Failure::error(text)),
            Ok(Err(error)) => Exit::Failed(explain(&error, hook)),
            Err(_) => Exit::Failed(Failure::timeout(hook.timeout)),
        };
        let log = log.capture();
        let Guest { view, limiter, .. } = store.data();
        let refused = view.refusals().take().refused.iter().map(Refusal::of).collect();
        if let Exit::Failed(failure) = &mut answer {
            let mut events = Vec::new();
            if log.overflowed {
                events.push(format!("it printed past the log limit of {}", Size(limits::LOG_BYTES)));
            }
            if limiter.exhausted {
                events.push(format!("it reached its memory limit of {} MiB (\"memoryMb\")", handler.memory_mb));
            }
            events.extend(view.limit_reached().map(|limit| limit.to_string()));
            events.push(std::mem::take(&mut failure.cause));
            failure.cause = events.join(", then: ");
        }
        if self.lifetime == Lifetime::OneEvent && !matches!(answer, Exit::Failed(_)) {
            leave_to_exit(store);
        }
        Run { log: text::decode(&log.kept).into_owned(), refused, remarks, digest: Some(self.digest), ..answer.into() }
    }
}

fn set_limits(store: &mut Store<Guest>, deadline: Instant) {
    store.limiter(|guest| &mut guest.limiter);
    store.set_hostcall_fuel(limits::MESSAGE_BYTES);
    store.set_max_component_handles(2 * HANDLES);

    // Two clocks: the epoch stops a guest that spins, and the caller's timer one that sleeps.
    store.set_epoch_deadline(1);
    store.epoch_deadline_callback(move |_| {
        Ok(if Instant::now() < deadline {
            UpdateDeadline::YieldCustom(1, Box::pin(tokio::task::yield_now()))
        } else {
            UpdateDeadline::Interrupt
        })
    });
    // Epochs are checked at loops and calls, so a long straight run of slow host calls would never meet one.
    store.call_hook(move |_, hook| match hook {
        CallHook::CallingHost if Instant::now() >= deadline => Err(Trap::Interrupt.into()),
        _ => Ok(()),
    });
}

/// The process's exit unmaps all small instances at once, which is faster than one by one.
fn leave_to_exit(mut store: Store<Guest>) {
    const SMALL_BYTES: usize = 2 * MIB;
    const MOST_BYTES: usize = 32 * MIB;
    static LEFT_BYTES: AtomicUsize = AtomicUsize::new(0);
    let guest = store.data_mut();
    if guest.limiter.used() > SMALL_BYTES
        || LEFT_BYTES.fetch_add(SMALL_BYTES, Ordering::Relaxed) >= MOST_BYTES
        || engine::is_address_space_limited()
    {
        return;
    }
    // Its files are closed now, as the next hook may read them.
    guest.table = ResourceTable::new();
    std::mem::forget(store);
}

impl Guest {
    pub fn programs(&mut self) -> (&mut Programs, &View) {
        (&mut self.programs, &self.view)
    }

    pub fn files(&mut self) -> Files<'_> {
        Files { view: &self.view, table: &mut self.table }
    }

    fn new(hook: &Hook, handler: &WasmHandler, view: View, confiner: Option<Confiner>, log: &LogStream) -> Self {
        let mut wasi = WasiCtx::builder();
        wasi.stdout(log.clone())
            .stderr(log.clone())
            .initial_cwd(view.root().to_string_lossy())
            .max_random_size(RANDOM_BYTES)
            .allow_tcp(false)
            .allow_udp(false)
            .allow_ip_name_lookup(false);
        for (name, value) in hook.capabilities().iter().flat_map(|granted| view.workspace().variables.shown_by(granted))
        {
            wasi.env(name, value.to_string_lossy());
        }
        let mut table = ResourceTable::new();
        table.set_max_capacity(HANDLES);
        let hosts = Hosts::of(hook.capabilities().unwrap_or(&Capabilities::default()), view.refusals());
        let hosts = hosts.on_network(&view.workspace().variables);
        Self {
            programs: Programs::new(hook, confiner),
            requests: Requests::new(hosts),
            http: WasiHttpCtx::new(),
            wasi: wasi.build(),
            view,
            table,
            limiter: Limiter::new((handler.memory_mb as usize).saturating_mul(MIB)),
        }
    }
}

fn explain(error: &wasmtime::Error, hook: &Hook) -> Failure {
    if let Some(I32Exit(status)) = error.downcast_ref() {
        return Failure::error(format!("it exited with status {status}; a component must return its reply"));
    }
    if let Some(wasmtime::component::ResourceTableError::Full) = error.downcast_ref() {
        return Failure::error(format!("it passed the limit of {HANDLES} open handles"));
    }
    if let Some(FileError::Runaway) = error.downcast_ref() {
        return Failure::error("it kept trying, and was stopped");
    }
    let cause = error.root_cause().to_string();
    Failure::error(match error.downcast_ref() {
        Some(Trap::Interrupt) => return Failure::timeout(hook.timeout),
        Some(Trap::StackOverflow) => format!("it passed the stack limit of {STACK_KIB} KiB"),
        Some(Trap::UnreachableCodeReached) => "it crashed".into(),
        // wasmtime has no type for this error.
        _ if cause.contains("fuel allocated for hostcalls") => {
            format!("its reply, or one write, passed the limit of {}", Size(limits::MESSAGE_BYTES))
        }
        _ => format!("it crashed: {}", text::excerpt(&cause)),
    })
}
