//! What GPM, the MLE and the SDP share as estimators.

/// Implements `Estimator`, `Default` and `start_with` for a method with a `tolerance`.
macro_rules! iterative_estimator {
    ($method:ident, $name:literal $(, $more:item)?) => {
        impl $method {
            /// Starts from the result of `start`, which is run first. Call it last.
            ///
            /// To start from a given assignment, use [`Run::start_at`](synch_traits::Run::start_at).
            pub fn start_with<S>(self, start: S) -> $crate::Started<Self, S> {
                $crate::Started { estimator: self, start }
            }

            // Not generic, so that the method is compiled in this crate alone.
            fn run(&self, job: synch_engine::Job<'_>) -> Result<Outcome<f64>, Error> {
                Error::check_tolerance(self.tolerance)?;
                job.run(self)
            }
        }

        impl Default for $method {
            fn default() -> Self {
                Self::new()
            }
        }

        impl<G: synch_traits::CompactGroup> synch_traits::Estimator<G> for $method {
            fn name(&self) -> &str {
                $name
            }

            fn estimate(
                &self,
                data: &synch_traits::Measurements<G>,
            ) -> Result<synch_traits::Estimate<G>, Error> {
                self.estimate_with(data, synch_traits::Run::new())
            }

            fn estimate_with(
                &self,
                data: &synch_traits::Measurements<G>,
                run: synch_traits::Run<'_, G>,
            ) -> Result<synch_traits::Estimate<G>, Error> {
                synch_engine::estimate(data, run, |job| self.run(job))
            }

            $($more)?
        }
    };
}
pub(crate) use iterative_estimator;
