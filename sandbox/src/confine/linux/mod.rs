//! Confinement on Linux, for an ordinary user, without namespaces.
//!
//! Landlock and seccomp bind one thread and its children. So a *supervisor* thread starts a throw-away *launcher*
//! thread, which restricts itself and then starts the program.
//!
//! | File | Job |
//! |---|---|
//! | `filter` | Which system calls run, fail, or wait for the supervisor. An allow-list |
//! | `harmless` | The refusals that change no answer, with their reasons. All others hinder the program |
//! | `bounds` | Landlock: the program can itself write nothing, and the supervisor only near the grants |
//! | `launch` | Sets those up in order, and starts the program; `trial` tries it beforehand, and `diagnosis` says why it failed |
//! | `supervisor` | Reads each waiting `call`, and hands it to one of the next |
//! | `files` | Makes file calls on the program's behalf; `special` is `/dev` and `/proc`, `shadow` is writes that do not last, `probes` is refusals that matter to nobody |
//! | `loads` | Notes the programs and libraries that it loads |
//! | `looks` | Sees `stat`, in a run that has a layer or is watched |
//! | `channels` | Its FIFOs and unix sockets |
//! | `network` | Makes its connections |
//! | `processes` | Its signals and process groups, and their end |
//! | `withheld` | Hears the calls that nobody makes for it |
//! | `runtimes` | Answers what Node, Bun and others look at by themselves; `invocation` tells who asks |
//! | `same_core` | Speeds up the handing over of a file |
//! | `sys` | All the `unsafe` |
//!
//! The rule that all of it keeps: another thread of the program can change memory, descriptors and the working folder
//! at any moment. So a call that names one of those is *made by the supervisor*, on the copy that was judged. The
//! kernel is told to continue a call only if its numbers alone decide, or if Landlock bounds it anyway.

mod bounds;
mod call;
mod channels;
mod diagnosis;
mod files;
mod filter;
mod harmless;
mod invocation;
mod launch;
mod loads;
mod looks;
mod network;
mod probes;
mod processes;
mod runtimes;
mod same_core;
mod shadow;
mod special;
mod supervisor;
mod sys;
mod trial;
mod withheld;

use std::io::{self, Write};
use std::process::ExitStatus;
use std::sync::{Arc, Weak, mpsc};
use std::time::Duration;

use tokio::sync::oneshot;

use self::bounds::Domain;
use self::launch::Launch;
pub use self::trial::probe;
use super::{ConfineError, Confinement, Network, environment};
use crate::os::process::{self, Capture, Cleanup};
use crate::os::spawn::{Pipes, Program};
use crate::view::Descriptors;

/// The supervisor answers at once, unless a file system hangs.
const LAST_WORD: Duration = Duration::from_secs(1);

pub async fn run(
    mut program: Program,
    confinement: Confinement,
    network: Network,
    input: &[u8],
    timeout: Duration,
    stdout: &mut Capture,
    stderr: &mut Capture,
) -> Result<Option<ExitStatus>, ConfineError> {
    let announcement = environment::tell_java(&mut program);
    let (ours, theirs) = Pipes::pair()?;
    // A byte ends the run now. Without one, this future was dropped, and the program first gets its grace.
    let (ending, mut end) = io::pipe()?;
    let ((started, has_started), (finished, has_finished)) = (oneshot::channel(), oneshot::channel());
    let cleanup = Cleanup::begin();
    let (built, domain) = mpsc::sync_channel(1);
    let (launch, confinement) = (Launch { program, streams: theirs, domain }, Arc::new(confinement));
    let supervised = Arc::clone(&confinement);
    std::thread::Builder::new().name("hookcell-supervisor".into()).spawn(move || {
        let _ = finished.send(supervisor::supervise(launch, &supervised, &network, started, &ending));
        drop((supervised, cleanup));
    })?;
    // This takes about as long as the two threads do to start.
    let _ = built.send(Domain::for_program(&confinement.view.readable_bound()));
    let unprepared = Arc::downgrade(&confinement);
    drop(confinement);

    let lost = || io::Error::other("the supervisor stopped answering");
    let status = match tokio::time::timeout(timeout, has_started).await {
        Ok(Ok(Ok(group))) => {
            prepare_rules(&unprepared);
            process::attend(group, ours, input, timeout, stdout, stderr).await?
        }
        Ok(Ok(Err(error))) => return Err(diagnosis::explain_start(error)),
        // The supervisor says why.
        Ok(Err(_)) | Err(_) => None,
    };
    let _ = end.write_all(b"!");
    let last_word = tokio::time::timeout(LAST_WORD, has_finished).await.ok().and_then(Result::ok);
    last_word.ok_or_else(lost)?.map_err(diagnosis::name_machine)?;
    if let Some(line) = announcement
        && let Some(at) = memchr::memmem::find(&stderr.kept, line.as_bytes())
    {
        stderr.kept.drain(at..at + line.len());
    }
    Ok(status)
}

/// Lists folders beside the program's start, so that its first file in a grant does not wait for that.
fn prepare_rules(confinement: &Weak<Confinement>) {
    let confinement = confinement.upgrade().filter(|confinement| !confinement.view.rules.grants_nothing());
    if let Some((confinement, descriptors)) = confinement.zip(Descriptors::take_spare(16)) {
        let _ = std::thread::Builder::new().name("hookcell-rules".into()).spawn(move || {
            confinement.view.rules.prepare();
            drop(descriptors);
        });
    }
}
