//! From deep samples to 8 bits, by a window of levels.
//!
//! Thermal, depth and scientific cameras fill a small part of their 16 bits, which the top 8 would
//! flatten. The window is chosen on the first frame and then kept, since the background must stay
//! the same from frame to frame. It is chosen again only when the scene leaves it.

use std::ops::RangeInclusive;

const FULL: RangeInclusive<u16> = 0..=u16::MAX;
/// Masks keep labels, and some tools 8-bit pictures, in the low byte.
const LOW_BYTE: RangeInclusive<u16> = 0..=255;
/// A scene that spans more levels than this has 32 in the top byte, and is left as it is.
const NARROW: u16 = 8192;
/// A narrower window would turn the noise of an empty, even scene into its contrast. Nor is a
/// window so narrow that it has fewer than 256 of the source's levels.
const NARROWEST: u16 = 1024;
/// About this many samples are looked at.
const SAMPLES: usize = 4096;
/// One sample in this many, at either end, may be a dead pixel.
const OUTLIERS: usize = 200;
/// A scene of a wide range has left the window when one sample in this many is outside. A narrow
/// one has only when half are, since a warm person near the camera is not a new scene.
const CLIPPED: usize = 8;

#[derive(Default)]
pub(super) struct Levels {
    window: Option<RangeInclusive<u16>>,
    widened: Vec<u16>,
}

impl Levels {
    /// [`reduce`](Self::reduce) for little-endian samples, whose top `unused` bits are 0.
    pub(super) fn reduce_bytes(
        &mut self,
        bytes: &[u8],
        depth: usize,
        unused: usize,
        out: &mut [u8],
    ) {
        let mut samples = std::mem::take(&mut self.widened);
        samples.clear();
        let widen = |&sample| u16::from_le_bytes(sample) << unused;
        samples.extend(bytes.as_chunks().0.iter().map(widen));
        self.reduce(&samples, depth, out);
        self.widened = samples;
    }

    /// Fills `out` with a byte for each of `samples`, of which there is at least one. They come
    /// from a source of `depth` bits, from 9 to 16.
    pub(super) fn reduce(&mut self, samples: &[u16], depth: usize, out: &mut [u8]) {
        let window = self.window_for(samples, NARROWEST.max(256 << (16 - depth)));
        let (low, width) = (*window.start(), u32::from(window.end() - window.start()));
        let gain = (256 << 16) / (width + 1);
        for (out, &sample) in out.iter_mut().zip(samples) {
            *out = ((u32::from(sample.saturating_sub(low)).min(width) * gain) >> 16) as u8;
        }
    }

    fn window_for(&mut self, samples: &[u16], narrowest: u16) -> RangeInclusive<u16> {
        // An odd step seldom falls on the same columns in every row.
        let mut some: Vec<_> = samples.iter().step_by((samples.len() / SAMPLES) | 1).collect();
        let outside = self.window.as_ref().map_or(usize::MAX, |window| {
            some.iter().filter(|&&sample| *sample != 0 && !window.contains(sample)).count()
        });
        if let Some(window) = self.window.clone().filter(|_| outside <= some.len() / CLIPPED) {
            return window;
        }
        some.sort_unstable();
        let spared = some.len() / OUTLIERS;
        let (low, high) = (*some[spared], *some[some.len() - 1 - spared]);
        if high == 0 || low >= 0xFF00 {
            // A black or a white frame says nothing of the scene.
            return if high == 0 { LOW_BYTE } else { FULL };
        }
        let window = if high - low > NARROW {
            FULL
        } else if let Some(window) = self.window.clone().filter(|_| outside <= some.len() / 2) {
            window
        } else if LOW_BYTE.contains(&high) {
            LOW_BYTE
        } else {
            // With room on both sides for whoever walks in.
            let width = (2 * (high - low)).max(narrowest);
            let start = low.midpoint(high).saturating_sub(width / 2).min(u16::MAX - width);
            start..=start + width
        };
        self.window.insert(window).clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reduce(levels: &mut Levels, samples: impl Iterator<Item = u16>) -> Vec<u8> {
        let samples: Vec<_> = samples.collect();
        let mut out = vec![0; samples.len()];
        levels.reduce(&samples, 16, &mut out);
        out
    }

    #[test]
    fn a_full_range_keeps_its_top_byte() {
        let out = reduce(&mut Levels::default(), (0..=255).map(|level| level * 257));
        assert_eq!(out, (0..=255).collect::<Vec<_>>());
    }

    #[test]
    fn a_narrow_range_is_stretched_alike_in_every_frame() {
        let (mut levels, scene) = (Levels::default(), || (7000..8300).chain([0, u16::MAX]));
        assert_eq!(reduce(&mut levels, [0; 9].into_iter()), [0; 9]);
        let first = reduce(&mut levels, scene());
        assert!(first[1299] - first[0] > 120);
        assert_eq!(reduce(&mut levels, [u16::MAX; 9].into_iter()), [255; 9]);
        assert_eq!(reduce(&mut levels, scene().chain([8900; 600]))[..1302], first);
    }
}
