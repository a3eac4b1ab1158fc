//! The search's inner loop, with one bias in each vector lane.
//!
//! It only subtracts, compares and counts, so every vector width gives the same result.
#![allow(unsafe_code)]

/// A row, as seen from its true class.
#[derive(Debug, Clone, Copy)]
pub(super) struct Contest {
    /// The other two classes on the row's shortlist, the stronger first.
    pub rivals: [u32; 2],
    /// How far the true class's logit is above each rival's.
    pub margins: [f32; 2],
}

/// One value from each bias. Aligned, a vector load never straddles two cache lines.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Lanes<const N: usize>([f32; N]);

/// `N` biases, laid out by class.
pub(super) struct Batch<const N: usize> {
    by_class: Vec<Lanes<N>>,
    lowest: Lanes<N>,
    highest: Lanes<N>,
}

impl<const N: usize> Batch<N> {
    /// Takes 1 to `N` biases. Spare lanes repeat one, which leaves the bounds as they are.
    pub fn new(biases: &[&[f32]]) -> Self {
        let mut by_class = vec![Lanes([0.0; N]); biases[0].len()];
        for (lane, bias) in biases.iter().cycle().take(N).enumerate() {
            for (lanes, &value) in by_class.iter_mut().zip(*bias) {
                lanes.0[lane] = value;
            }
        }
        let (mut lowest, mut highest) = (by_class[0], by_class[0]);
        for lanes in &by_class {
            for lane in 0..N {
                lowest.0[lane] = lowest.0[lane].min(lanes.0[lane]);
                highest.0[lane] = highest.0[lane].max(lanes.0[lane]);
            }
        }
        Self { by_class, lowest, highest }
    }

    /// For each bias, how many of a class's rows it gets right. They are sorted by first margin.
    pub fn wins(&self, class: usize, rows: &[Contest]) -> [u32; N] {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx512f") {
            // SAFETY: the processor has the one feature that the function needs.
            return unsafe { self.wins_avx512(class, rows) };
        } else if is_x86_feature_detected!("avx2") {
            // SAFETY: the processor has the one feature that the function needs.
            return unsafe { self.wins_avx2(class, rows) };
        }
        self.wins_portable(class, rows)
    }

    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx512f")]
    fn wins_avx512(&self, class: usize, rows: &[Contest]) -> [u32; N] {
        self.wins_portable(class, rows)
    }

    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2")]
    fn wins_avx2(&self, class: usize, rows: &[Contest]) -> [u32; N] {
        self.wins_portable(class, rows)
    }

    #[expect(clippy::inline_always, reason = "each caller has its own instruction set")]
    #[inline(always)]
    fn wins_portable(&self, class: usize, rows: &[Contest]) -> [u32; N] {
        let own = &self.by_class[class];
        // Rounding keeps order, so these bound every difference that the loop computes.
        let (least, most) = (-widest_gap(own, &self.lowest), widest_gap(&self.highest, own));
        let lost = rows.partition_point(|row| row.margins[0] <= least);
        let won = rows.partition_point(|row| row.margins[0] <= most).max(lost);

        let mut wins = [(rows.len() - won) as u32; N];
        for row in &rows[lost..won] {
            let first = &self.by_class[row.rivals[0] as usize];
            let second = &self.by_class[row.rivals[1] as usize];
            for (lane, wins) in wins.iter_mut().enumerate() {
                let beats_first = first.0[lane] - own.0[lane] < row.margins[0];
                let beats_second = second.0[lane] - own.0[lane] < row.margins[1];
                *wins += u32::from(beats_first & beats_second);
            }
        }
        wins
    }
}

/// Positive floats sort like their bits, and the compiler vectorizes a maximum of integers.
#[inline]
fn widest_gap<const N: usize>(high: &Lanes<N>, low: &Lanes<N>) -> f32 {
    let gaps = (0..N).map(|lane| (high.0[lane] - low.0[lane]).to_bits() as i32);
    f32::from_bits(gaps.fold(0, i32::max) as u32)
}
