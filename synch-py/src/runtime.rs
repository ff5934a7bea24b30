//! Running the library without the GIL, within reach of Ctrl-C, and safely after a fork.
//!
//! Rayon's global pool is never started: a forked child would wait for its threads for ever.

use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use groupsynch::limits::MAX_THREADS;
use groupsynch::models::Monitor;
use groupsynch::{Error, Observer, Step};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::errors::failed;

/// How long Ctrl-C may wait.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

/// Up to this effort, waking other threads costs more than they save.
const SMALL_EFFORT: usize = 1 << 17;

/// Something to do on the calling thread, with the GIL.
type Errand = Box<dyn FnOnce(Python<'_>) -> PyResult<()> + Send>;

/// The Python thread that asked for some work, as the work sees it.
pub(crate) struct Caller {
    /// The exception that ended the call.
    exception: Arc<OnceLock<PyErr>>,
    place: Place,
}

enum Place {
    /// It does the work itself, and last looked for signals at this time.
    Working(Mutex<Instant>),
    /// It waits for the work, and meanwhile runs errands.
    Waiting(Sender<Errand>),
}

impl Caller {
    /// Runs `errand` on the waiting thread. `None` if the call has ended, as it does if that fails.
    pub(crate) fn ask<R: Send + 'static>(
        &self,
        errand: impl FnOnce(Python<'_>) -> PyResult<R> + Send + 'static,
    ) -> Option<R> {
        let Place::Waiting(errands) = &self.place else { return None };
        let (sender, answer) = mpsc::channel();
        errands.send(Box::new(move |py| errand(py).map(|value| drop(sender.send(value))))).ok()?;
        answer.recv().ok()
    }
}

impl Monitor for Caller {
    fn should_stop(&self) -> bool {
        if let Place::Working(checked) = &self.place
            && lock(checked).elapsed() > SIGNAL_INTERVAL
        {
            if let Err(exception) = with_gil(|py| py.check_signals()) {
                self.exception.get_or_init(|| exception);
            }
            *lock(checked) = Instant::now();
        }
        self.exception.get().is_some()
    }
}

impl Observer for Caller {
    fn step(&self, _: &Step) -> ControlFlow<()> {
        if self.should_stop() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}

/// Runs work on this thread if it is small, and else as [`run`] does. Its `effort` is the number of
/// reals on which a spectral solve would take as long.
pub(crate) fn run_sized<R: Send + 'static>(
    py: Python<'_>,
    threads: Option<usize>,
    effort: usize,
    work: impl FnOnce(&Caller) -> PyResult<R> + Send + 'static,
) -> PyResult<R> {
    // A signal handler can call in while this thread is already a pool's.
    if effort > SMALL_EFFORT || rayon::current_thread_index().is_some() {
        return run(py, threads, work);
    }
    let mut worker = None;
    let builder = ThreadPoolBuilder::new().num_threads(1).spawn_handler(|thread| {
        worker = Some(thread);
        Ok(())
    });
    let pool = builder.build().map_err(no_threads)?;
    let job = Call::start(&pool, Place::Working(Mutex::new(Instant::now())), work);
    // With its pool gone, the worker returns once the job is done.
    drop(pool);
    py.detach(|| worker.map(|worker| worker.run()));
    job.finish(py)
}

/// Runs work on the pool that calls share. An interrupt returns at once, and the work ends by
/// itself at its next step.
pub(crate) fn run<R: Send + 'static>(
    py: Python<'_>,
    threads: Option<usize>,
    work: impl FnOnce(&Caller) -> PyResult<R> + Send + 'static,
) -> PyResult<R> {
    let pool = shared_pool(py, threads)?;
    let job = Call::wait_for(py, &pool, work);
    if job.exception.get().is_some() {
        // Later calls must not queue behind the work that was left.
        lock(&SHARED_POOL).take_if(|shared| Arc::ptr_eq(&shared.pool, &pool));
    }
    job.finish(py)
}

/// Like [`run`], on new threads: for work that [asks](Caller::ask) Python, which may call in again.
pub(crate) fn run_apart<R: Send + 'static>(
    py: Python<'_>,
    threads: Option<usize>,
    work: impl FnOnce(&Caller) -> PyResult<R> + Send + 'static,
) -> PyResult<R> {
    Call::wait_for(py, &new_pool(threads)?, work).finish(py)
}

struct Call<R> {
    result: Receiver<std::thread::Result<PyResult<R>>>,
    exception: Arc<OnceLock<PyErr>>,
}

impl<R: Send + 'static> Call<R> {
    fn start(
        pool: &ThreadPool,
        place: Place,
        work: impl FnOnce(&Caller) -> PyResult<R> + Send + 'static,
    ) -> Self {
        let (sender, result) = mpsc::sync_channel(1);
        let exception = Arc::default();
        let caller = Caller { exception: Arc::clone(&exception), place };
        pool.spawn(move || drop(sender.send(catch_unwind(AssertUnwindSafe(|| work(&caller))))));
        Self { result, exception }
    }

    fn wait_for(
        py: Python<'_>,
        pool: &ThreadPool,
        work: impl FnOnce(&Caller) -> PyResult<R> + Send + 'static,
    ) -> Self {
        let (sender, errands) = mpsc::channel();
        let job = Self::start(pool, Place::Waiting(sender), work);
        if let Err(exception) = py.detach(move || serve(&errands)) {
            job.exception.get_or_init(|| exception);
        }
        job
    }

    fn finish(self, py: Python<'_>) -> PyResult<R> {
        if let Some(exception) = self.exception.get() {
            return Err(exception.clone_ref(py));
        }
        let result = self.result.recv().expect("a job sends its result before it ends");
        result.unwrap_or_else(|panic| resume_unwind(panic))
    }
}

/// Runs errands and signal handlers until one fails, or the work ends and so drops its sender.
fn serve(errands: &Receiver<Errand>) -> PyResult<()> {
    loop {
        match errands.recv_timeout(SIGNAL_INTERVAL) {
            Ok(errand) => with_gil(errand)?,
            Err(RecvTimeoutError::Timeout) => with_gil(|py| py.check_signals())?,
            Err(RecvTimeoutError::Disconnected) => return Ok(()),
        }
    }
}

/// Does nothing once the interpreter is shutting down, which a daemon thread can outlive.
fn with_gil(action: impl FnOnce(Python<'_>) -> PyResult<()>) -> PyResult<()> {
    Python::try_attach(action).unwrap_or(Ok(()))
}

struct SharedPool {
    process: u32,
    threads: Option<usize>,
    pool: Arc<ThreadPool>,
}

/// Locked only under the GIL, which `os.fork` holds too, so no child finds it locked.
static SHARED_POOL: Mutex<Option<SharedPool>> = Mutex::new(None);

fn shared_pool(_: Python<'_>, threads: Option<usize>) -> PyResult<Arc<ThreadPool>> {
    let (mut slot, process) = (lock(&SHARED_POOL), std::process::id());
    // Dropping a parent's pool would take locks that its threads may have held at the fork.
    std::mem::forget(slot.take_if(|shared| shared.process != process));
    if let Some(shared) = slot.as_ref().filter(|shared| shared.threads == threads) {
        return Ok(Arc::clone(&shared.pool));
    }
    let pool = Arc::new(new_pool(threads)?);
    *slot = Some(SharedPool { process, threads, pool: Arc::clone(&pool) });
    Ok(pool)
}

fn new_pool(threads: Option<usize>) -> PyResult<ThreadPool> {
    let threads = threads.unwrap_or(0);
    Error::check_limit("threads", threads as u128, MAX_THREADS).map_err(failed)?;
    ThreadPoolBuilder::new().num_threads(threads).build().map_err(no_threads)
}

fn no_threads(error: rayon::ThreadPoolBuildError) -> PyErr {
    PyRuntimeError::new_err(format!("cannot start threads: {error}"))
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
