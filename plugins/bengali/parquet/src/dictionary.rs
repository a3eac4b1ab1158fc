//! A dictionary of bytes, which looks up 64 indices at once on processors with AVX-512 VBMI.
#![allow(unsafe_code)]

/// Any byte is a valid index into it, so a look-up needs no bounds check.
type Table = [u8; 256];

pub struct Dictionary {
    table: Table,
    size: usize,
}

impl Dictionary {
    /// A dictionary whose entries `fill` writes, if there are at most 256 and it succeeds.
    pub fn new(size: usize, fill: impl FnOnce(&mut [u8]) -> Option<()>) -> Option<Self> {
        let mut table = [0; _];
        fill(table.get_mut(..size)?)?;
        Some(Self { table, size })
    }

    /// Writes each index's entry to `out`, or gives `None` if one has no entry.
    pub fn look_up(&self, indices: &[u8], out: &mut [u8]) -> Option<()> {
        let done = self.look_up_vectors(indices, out);
        for (entry, &index) in out.iter_mut().zip(indices).skip(done) {
            *entry = self.table[usize::from(index)];
        }
        let highest = indices.iter().copied().fold(0, u8::max);
        (usize::from(highest) < self.size).then_some(())
    }

    /// Looks up as many indices as the processor can in vectors, and returns their number.
    fn look_up_vectors(&self, indices: &[u8], out: &mut [u8]) -> usize {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx512vbmi") && is_x86_feature_detected!("avx512bw") {
            // SAFETY: the processor has both features that the function is compiled for.
            return unsafe { vbmi::look_up(&self.table, indices, out) };
        }
        0
    }
}

#[cfg(target_arch = "x86_64")]
mod vbmi {
    use std::arch::x86_64::{
        __m512i, _mm512_mask_blend_epi8, _mm512_movepi8_mask, _mm512_permutex2var_epi8,
    };
    use std::mem::transmute;

    use super::Table;

    const LANES: usize = 64;

    #[target_feature(enable = "avx512vbmi,avx512bw")]
    pub fn look_up(table: &Table, indices: &[u8], out: &mut [u8]) -> usize {
        // SAFETY: the two types have the same size, and any bits are valid in both.
        let table = unsafe { transmute::<Table, [__m512i; 4]>(*table) };
        let vectors = out.as_chunks_mut().0.iter_mut().zip(indices.as_chunks().0);
        let done = vectors.len() * LANES;
        for (entries, &indices) in vectors {
            // SAFETY: as above.
            let indices = unsafe { transmute::<[u8; LANES], __m512i>(indices) };
            // A permutation sees 7 bits of an index. The eighth chooses between the halves.
            let low = _mm512_permutex2var_epi8(table[0], indices, table[1]);
            let high = _mm512_permutex2var_epi8(table[2], indices, table[3]);
            let found = _mm512_mask_blend_epi8(_mm512_movepi8_mask(indices), low, high);
            // SAFETY: as above.
            *entries = unsafe { transmute::<__m512i, [u8; LANES]>(found) };
        }
        done
    }
}
