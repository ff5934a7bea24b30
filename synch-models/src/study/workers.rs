//! Running trials side by side.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use rayon::ThreadPoolBuilder;
use synch_traits::{Error, Observer, Step};

use super::{Record, Trial};

/// Follows a study from its worker threads, for progress or to stop it. `()` does neither.
pub trait Monitor: Sync {
    /// Called with each finished trial's records, in no fixed order.
    fn finished(&self, _records: &[Record]) {}

    /// Asked before each trial.
    fn should_stop(&self) -> bool {
        false
    }

    /// Whether to ask at each step too. Being observed costs some estimators time, so a monitor
    /// that never stops should say no.
    fn watches_steps(&self) -> bool {
        true
    }
}

impl Monitor for () {
    fn watches_steps(&self) -> bool {
        false
    }
}

type RunTrial<'a> = dyn Fn(&Trial, Option<&dyn Observer>) -> Result<Vec<Record>, Error> + Sync + 'a;

/// Splits the current pool's threads into a pool per worker. In a shared pool, an estimator that
/// waits for its own tasks would take up another trial, and be charged for its time.
pub(super) fn run(
    trials: &[Trial],
    monitor: &dyn Monitor,
    run_trial: &RunTrial<'_>,
) -> Result<Vec<Record>, Error> {
    let threads = rayon::current_num_threads();
    let workers = threads.min(trials.len());
    let pools =
        (0..workers).map(|_| ThreadPoolBuilder::new().num_threads(threads / workers).build());
    let pools: Vec<_> = pools
        .collect::<Result<_, _>>()
        .map_err(|error| Error::Other(format!("cannot start threads: {error}")))?;

    let (next, halted) = (AtomicUsize::new(0), AtomicBool::new(false));
    let should_stop = || halted.load(Relaxed) || monitor.should_stop();
    let observer =
        |_: &Step| if should_stop() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
    let results = Mutex::new(Vec::new());
    let work = || {
        while !should_stop() {
            let place = next.fetch_add(1, Relaxed);
            let Some(trial) = trials.get(place) else { break };
            let result = run_trial(trial, monitor.watches_steps().then_some(&observer));
            match &result {
                Ok(records) => monitor.finished(records),
                Err(_) => halted.store(true, Relaxed),
            }
            results.lock().unwrap_or_else(PoisonError::into_inner).push((place, result));
        }
    };
    std::thread::scope(|scope| {
        for pool in &pools {
            scope.spawn(|| pool.install(work));
        }
    });

    let mut results = results.into_inner().unwrap_or_else(PoisonError::into_inner);
    results.sort_unstable_by_key(|&(place, _)| place);
    let mut records = Vec::new();
    for (_, result) in results {
        match result {
            Err(Error::Cancelled) => {}
            result => records.extend(result?),
        }
    }
    Ok(records)
}
