//! What Ctrl-C does.

use std::panic::AssertUnwindSafe;
use std::sync::mpsc::{self, Sender};
use std::sync::{Mutex, MutexGuard, PoisonError};

use synch_io::Outputs;

/// The status by which shells report an interrupt.
const INTERRUPTED: i32 = 130;

/// Told of an interrupt, by a command that has results to save before it exits.
static LISTENER: Mutex<Option<Sender<()>>> = Mutex::new(None);

/// Runs `work`. An interrupt meanwhile runs `save` on another thread, and then exits.
pub(super) fn saving_on_interrupt<R>(save: impl FnOnce() + Send, work: impl FnOnce() -> R) -> R {
    let (sender, interrupts) = mpsc::channel();
    *lock(&LISTENER) = Some(sender);
    std::thread::scope(|scope| {
        scope.spawn(move || {
            if interrupts.recv().is_ok() {
                save();
                discard_and_exit();
            }
        });
        let result = std::panic::catch_unwind(AssertUnwindSafe(work));
        *lock(&LISTENER) = None;
        result.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

pub(super) fn discard_on_interrupt() {
    // This fails only where an earlier run in the same process has set the handler.
    let _ = ctrlc::set_handler(|| {
        if lock(&LISTENER).as_ref().is_none_or(|listener| listener.send(()).is_err()) {
            discard_and_exit();
        }
    });
}

fn discard_and_exit() -> ! {
    Outputs::discard_all(|| std::process::exit(INTERRUPTED))
}

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
