//! Running futures in a process of hookcell's own.

use std::time::{Duration, Instant};

pub fn single_threaded() -> std::io::Result<tokio::runtime::Runtime> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()
}

/// Runs a future on this thread alone.
pub fn block_on<T>(future: impl Future<Output = T>) -> std::io::Result<T> {
    let executor = single_threaded()?;
    let output = executor.block_on(future);
    // Dropping it would wait for any thread that is stuck in a system call.
    executor.shutdown_background();
    super::process::wait_for_stopping_children();
    Ok(output)
}

/// The future's output, or `None` at that moment. One that is ready at once needs no executor.
///
/// Without an executor nothing wakes it, so whoever polled it must then poll it again under one.
pub async fn until<T>(moment: Instant, future: impl Future<Output = T>) -> Option<T> {
    use std::task::Poll;

    let mut future = std::pin::pin!(future);
    let mut timer = None;
    std::future::poll_fn(|context| {
        if let Poll::Ready(output) = future.as_mut().poll(context) {
            return Poll::Ready(Some(output));
        }
        if tokio::runtime::Handle::try_current().is_err() {
            return Poll::Pending;
        }
        let timer = timer.get_or_insert_with(|| Box::pin(tokio::time::sleep_until(moment.into())));
        timer.as_mut().poll(context).map(|()| None)
    })
    .await
}

/// Makes a system call that may hang, as a lock does on a dead network mount. `None` if it takes longer than `limit`.
pub fn within<T: Send + 'static>(limit: std::time::Duration, call: impl FnOnce() -> T + Send + 'static) -> Option<T> {
    let (sender, receiver) = std::sync::mpsc::channel();
    std::thread::Builder::new().spawn(move || drop(sender.send(call()))).ok()?;
    receiver.recv_timeout(limit).ok()
}

/// Resolves when the process is told to end. Dropping a dispatch then kills its hooks' processes.
pub fn interrupted() -> impl Future<Output = ()> {
    use tokio::signal::unix::{SignalKind, signal};

    let kinds = super::signals::INTERRUPTS.map(SignalKind::from_raw);
    let mut signals: Vec<_> = kinds.into_iter().filter_map(|kind| signal(kind).ok()).collect();
    std::future::poll_fn(move |context| {
        let arrived = signals.iter_mut().any(|signal| signal.poll_recv(context).is_ready());
        if arrived { std::task::Poll::Ready(()) } else { std::task::Poll::Pending }
    })
}

/// How long after a deadline the usual path may take to stop its hooks and say which of them were late.
const GRACE: Duration = Duration::from_millis(500);

/// The grace is waited out in steps, so that a suspension uses up only one, and answers are still collected after it.
pub const GRACE_STEPS: u32 = 10;
pub const GRACE_STEP: Duration = GRACE.checked_div(GRACE_STEPS).expect("there are steps");

/// When to stop waiting for a dispatch that has not noticed its own deadline.
pub fn last_moment(started: Instant, deadline: Duration) -> Option<Instant> {
    started.checked_add(deadline)?.checked_add(GRACE)
}

/// Makes a large future in a stack frame of its own. Its caller would otherwise pay for that room on every path.
#[inline(never)]
pub fn boxed<F: Future>(make: impl FnOnce() -> F) -> std::pin::Pin<Box<F>> {
    Box::pin(make())
}
