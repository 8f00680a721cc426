//! Requests and answers as lines of JSON. Every queue is bounded, so a fast client just waits.

use std::io::{self, BufRead, Read, Write};
use std::sync::Arc;
use std::time::Instant;

use rustix::process::{Resource, getrlimit};
use serde_json::{Value, json};
use tokio::runtime::Handle;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc};

use crate::base::json::{Json, ObjectWriter, Raw};
use crate::base::limits::{MESSAGE_BYTES, MIB};
use crate::model::{Event, EventError, event};
use crate::os::executor::{self, interrupted};
use crate::runtime::Runtime;

/// Requests whose hooks are running, if the limit on open files allows that many.
const SLOTS: usize = 64;
/// What one hook may hold open: three pipes and a handle on the process, and both ends of each pipe as it starts.
const DESCRIPTORS_PER_HOOK: u64 = 7;
/// What the server holds open for itself.
const OWN_DESCRIPTORS: u64 = 32;

/// The text of the requests that are waiting or running: this much of small ones, and of large ones this much or a
/// single one. They are counted apart so that a large request does not hold up the small.
const QUEUE_BYTES: usize = 2 * MIB;
const SMALL_REQUEST_BYTES: usize = 32 * 1024;
/// What any request costs, however short it is.
const LEAST_REQUEST_BYTES: usize = 2048;

/// How much of a line that does not parse is searched for its id.
const ID_BYTES: usize = 1024;

/// A line to write, and the room in the queue that its request holds until then.
struct Response {
    line: String,
    _room: Option<OwnedSemaphorePermit>,
}

impl Response {
    fn new(id: &Json, key: &str, body: &str, room: Option<OwnedSemaphorePermit>) -> Self {
        let mut line = String::with_capacity(id.as_str().len() + body.len() + 32);
        let mut object = ObjectWriter::begin(&mut line);
        object.entry("id", id.raw());
        object.key(key).push_str(body);
        object.end();
        line.push('\n');
        Self { line, _room: room }
    }

    fn error(id: &Json, error: impl ToString) -> Self {
        Self::new(id, "error", &json!(error.to_string()).to_string(), None)
    }
}

/// What the requests share.
struct Server {
    /// Runs the hooks.
    workers: Handle,
    /// Runs nothing that can get stuck, so its timers always fire.
    timekeeper: Handle,
    slots: Semaphore,
    responses: mpsc::Sender<Response>,
}

enum Request {
    Event(Event),
    Reload,
}

#[derive(Debug, thiserror::Error)]
enum RequestError {
    #[error("{}", .0.about("the request"))]
    Line(EventError),
    #[error(transparent)]
    Event(EventError),
    #[error(r#"the line is not a request; send {{"id": 1, "event": {{...}}}} or {{"id": 1, "reload": true}}"#)]
    Shape,
}

/// Answers every request until the input ends, or the process is told to.
pub fn run(
    runtime: Runtime,
    input: impl BufRead + Send + 'static,
    output: impl Write + Send + 'static,
) -> io::Result<()> {
    let workers = tokio::runtime::Builder::new_multi_thread().enable_all().build()?;
    let timekeeper = executor::single_threaded()?;
    let (responses, to_write) = mpsc::channel(SLOTS);
    let slots = affordable_slots();
    let withheld = runtime.withhold_background(SLOTS - slots);
    let server = Arc::new(Server {
        workers: workers.handle().clone(),
        timekeeper: timekeeper.handle().clone(),
        slots: Semaphore::new(slots),
        responses,
    });
    let hooks = runtime.clone();
    let reader = workers.spawn_blocking(move || read_requests(input, hooks, &server));
    let writer = workers.spawn_blocking(|| write_responses(to_write, output));
    let served = timekeeper.block_on(async {
        // The writer ends when the reader and every request have let go of the channel.
        let serve = async {
            writer.await??;
            reader.await??;
            drop(withheld);
            runtime.finish().await;
            Ok(())
        };
        tokio::select! {
            served = serve => served,
            () = interrupted() => Err(io::Error::other("a signal ended it")),
        }
    });
    // This drops what is still running, which kills its processes. The reader may never return.
    workers.shutdown_timeout(std::time::Duration::from_millis(200));
    crate::os::process::wait_for_stopping_children();
    served
}

/// How many requests may run, beside as many `async` hooks, without a hook failing for want of a descriptor.
fn affordable_slots() -> usize {
    let limit = getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX);
    let affordable = limit.saturating_sub(OWN_DESCRIPTORS) / (2 * DESCRIPTORS_PER_HOOK);
    affordable.clamp(1, SLOTS as u64) as usize
}

fn read_requests(mut input: impl BufRead, mut runtime: Runtime, server: &Arc<Server>) -> io::Result<()> {
    let [small_queue, large_queue] = [(); 2].map(|()| Arc::new(Semaphore::new(QUEUE_BYTES)));
    loop {
        let mut line = Vec::new();
        if input.by_ref().take(MESSAGE_BYTES as u64 + 1).read_until(b'\n', &mut line)? == 0 {
            return Ok(());
        }
        let (arrived, length) = (Instant::now(), line.len());
        if length > MESSAGE_BYTES && !line.ends_with(b"\n") {
            input.skip_until(b'\n')?;
        } else if line.trim_ascii().is_empty() {
            continue;
        }
        let (id, request) = parse(line);
        let response = match request {
            Ok(Request::Event(event)) => {
                let queue = if length <= SMALL_REQUEST_BYTES { &small_queue } else { &large_queue };
                let bytes = length.clamp(LEAST_REQUEST_BYTES, QUEUE_BYTES) as u32;
                let room = server.workers.block_on(Arc::clone(queue).acquire_many_owned(bytes)).ok();
                let executor = if runtime.deadline().is_some() { &server.timekeeper } else { &server.workers };
                let (server, runtime) = (Arc::clone(server), runtime.clone());
                executor.spawn(async move {
                    let outcome = server.answer(runtime, event, arrived).await;
                    let _ = server.responses.send(Response::new(&id, "outcome", &outcome, room)).await;
                });
                continue;
            }
            Ok(Request::Reload) => match runtime.reload() {
                Ok(()) => Response::new(&id, "reloaded", "true", None),
                Err(error) => Response::error(&id, error),
            },
            Err(error) => Response::error(&id, error),
        };
        if server.responses.blocking_send(response).is_err() {
            return Ok(());
        }
    }
}

impl Server {
    /// The outcome as JSON. The deadline counts from `arrived`, and covers the wait for a slot.
    async fn answer(&self, runtime: Runtime, event: Event, arrived: Instant) -> String {
        let limit = runtime.deadline();
        let outcome = match limit.filter(|&limit| executor::last_moment(arrived, limit).is_some()) {
            None => {
                let _slot = self.slots.acquire().await;
                Box::pin(runtime.dispatch_since(arrived, event)).await
            }
            Some(limit) => {
                // Past the deadline no hook starts, so no slot is needed to say so.
                let _slot = tokio::time::timeout_at((arrived + limit).into(), self.slots.acquire()).await;
                let (hooks, sent) = (runtime.clone(), event.clone());
                let mut dispatch = self.workers.spawn(async move { hooks.dispatch_since(arrived, sent).await });
                let mut finished = tokio::time::timeout_at((arrived + limit).into(), &mut dispatch).await;
                for _ in 0..executor::GRACE_STEPS {
                    if finished.is_err() {
                        finished = tokio::time::timeout(executor::GRACE_STEP, &mut dispatch).await;
                    }
                }
                dispatch.abort();
                match finished {
                    Ok(Ok(outcome)) => outcome,
                    _ => runtime.give_up(&event, &crate::runtime::overdue(limit)),
                }
            }
        };
        outcome.rewrites.render(&outcome.to_marked_json())
    }
}

fn parse(line: Vec<u8>) -> (Json, Result<Request, RequestError>) {
    let start = line[..line.len().min(ID_BYTES)].to_vec();
    let message = match event::parse_message(line.into()) {
        Ok(message) => message,
        Err(error) => return (Json::of(leading_id(&start)), Err(RequestError::Line(error))),
    };
    let [id, event, reload] = message.raw().pick(["id", "event", "reload"]);
    let request = match (event, reload) {
        (Raw::NULL, Raw::TRUE) => Ok(Request::Reload),
        (event, Raw::NULL) if !event.is_null() => {
            Event::from_json(&message.share(event)).map(Request::Event).map_err(RequestError::Event)
        }
        _ => Err(RequestError::Shape),
    };
    // A copy, so that the id does not keep the whole request alive.
    (Json::assembled(id.as_str().to_owned()), request)
}

/// The id of a line that is too long, too deep or cut short, so that its client is not left waiting.
fn leading_id(line: &[u8]) -> Option<Value> {
    let rest = [&b"{"[..], b"\"id\"", b":"]
        .iter()
        .try_fold(line, |rest, token| rest.trim_ascii_start().strip_prefix(*token))?;
    serde_json::Deserializer::from_slice(rest).into_iter().next()?.ok()
}

fn write_responses(mut responses: mpsc::Receiver<Response>, output: impl Write) -> io::Result<()> {
    let mut output = io::BufWriter::with_capacity(64 * 1024, output);
    while let Some(response) = responses.blocking_recv() {
        output.write_all(response.line.as_bytes())?;
        if responses.is_empty() {
            output.flush()?;
        }
    }
    output.flush()
}
