//! Which vector instructions the kernels use.

use std::fmt;
use std::sync::LazyLock;

use fearless_simd::Level;

/// A set of vector instructions that this processor has.
///
/// Each kernel is written once and compiled for every set. Results do not need a particular
/// one; tests and benchmarks use this type to reach them all.
#[derive(Clone, Copy, Debug)]
pub struct InstructionSet {
    name: &'static str,
    level: Level,
}

impl InstructionSet {
    /// Every set that runs here, widest first.
    pub fn available() -> Vec<Self> {
        let widest = Level::new();
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        let sets = [
            ("avx512", widest.as_avx512().map(Level::Avx512)),
            ("avx2", widest.as_avx2().map(Level::Avx2)),
            ("sse4.2", widest.as_sse4_2().map(Level::Sse4_2)),
            ("baseline", Some(Level::baseline())),
        ];
        #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
        let sets = [("baseline", Some(widest))];
        sets.into_iter().filter_map(|(name, level)| Some(Self { name, level: level? })).collect()
    }

    /// The set that the environment variable `SAGOMA_SIMD` names if it runs here, or else the
    /// widest.
    pub fn preferred() -> Self {
        static PREFERRED: LazyLock<InstructionSet> = LazyLock::new(|| {
            let sets = InstructionSet::available();
            let wanted = std::env::var("SAGOMA_SIMD").unwrap_or_default();
            *sets.iter().find(|set| set.name == wanted).unwrap_or(&sets[0])
        });
        *PREFERRED
    }

    /// The level to pass to [`fearless_simd::dispatch`].
    #[inline]
    pub fn level(self) -> Level {
        self.level
    }
}

impl Default for InstructionSet {
    fn default() -> Self {
        Self::preferred()
    }
}

/// `avx512`, `avx2`, `sse4.2` or `baseline`, which is SSE2 on x86-64 and NEON on AArch64.
impl fmt::Display for InstructionSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}
