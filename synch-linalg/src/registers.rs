//! Vector registers that are no wider than a kernel's rows.

use pulp::{Arch, WithSimd};

/// Runs `work` on the processor's widest registers of at most so many `bytes`, or on its narrowest.
/// Left to itself, the compiler takes short rows entry by entry.
#[inline(always)]
pub(crate) fn dispatch_within<W: WithSimd>(bytes: usize, work: W) -> W::Output {
    #[cfg(target_arch = "x86_64")]
    if bytes < 64 {
        use pulp::x86::{V3, V3_128b};
        return match V3::try_new() {
            Some(simd) if bytes >= 32 => pulp::Simd::vectorize(simd, work),
            Some(simd) => simd.vectorize(
                #[inline(always)]
                || work.with_simd(V3_128b(simd)),
            ),
            None => work.with_simd(pulp::Scalar),
        };
    }
    let _ = bytes;
    Arch::new().dispatch(work)
}
