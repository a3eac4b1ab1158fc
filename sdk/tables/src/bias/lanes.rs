//! The search's inner loop, with one bias in each vector lane.
//!
//! It only subtracts, compares and counts, so every vector width gives the same result.
#![allow(unsafe_code)]

/// A row, as seen from its true class.
#[derive(Debug, Clone, Copy)]
pub(super) struct Contest {
    /// The other two classes on the row's shortlist.
    pub rivals: [u32; 2],
    /// How far the true class's logit is above each rival's.
    pub margins: [f32; 2],
}

impl Contest {
    pub fn smaller_margin(&self) -> f32 {
        self.margins[0].min(self.margins[1])
    }
}

/// For each lane, the number of rows in which the class with the bias `own` beats both rivals.
pub(super) fn count_wins<const N: usize>(
    rows: &[Contest],
    own: &[f32; N],
    by_class: &[[f32; N]],
) -> [u32; N] {
    #[cfg(target_arch = "x86_64")]
    {
        #[target_feature(enable = "avx512f")]
        fn avx512<const N: usize>(rows: &[Contest], own: &[f32; N], all: &[[f32; N]]) -> [u32; N] {
            portable(rows, own, all)
        }
        #[target_feature(enable = "avx2")]
        fn avx2<const N: usize>(rows: &[Contest], own: &[f32; N], all: &[[f32; N]]) -> [u32; N] {
            portable(rows, own, all)
        }
        if is_x86_feature_detected!("avx512f") {
            // SAFETY: the processor has the one feature that the function needs.
            return unsafe { avx512(rows, own, by_class) };
        }
        if is_x86_feature_detected!("avx2") {
            // SAFETY: the processor has the one feature that the function needs.
            return unsafe { avx2(rows, own, by_class) };
        }
    }
    portable(rows, own, by_class)
}

#[expect(
    clippy::inline_always,
    reason = "each caller compiles it for its own instruction set"
)]
#[inline(always)]
fn portable<const N: usize>(rows: &[Contest], own: &[f32; N], by_class: &[[f32; N]]) -> [u32; N] {
    let mut wins = [0; N];
    for row in rows {
        let first = &by_class[row.rivals[0] as usize];
        let second = &by_class[row.rivals[1] as usize];
        for lane in 0..N {
            let beats_first = first[lane] - own[lane] < row.margins[0];
            let beats_second = second[lane] - own[lane] < row.margins[1];
            wins[lane] += u32::from(beats_first & beats_second);
        }
    }
    wins
}
