//! Disjoint sets.

use std::collections::BTreeMap;

/// The numbers below a size, joined into sets.
#[derive(Debug, Clone)]
pub struct Groups {
    parents: Vec<usize>,
}

impl Groups {
    /// Each number by itself.
    pub fn new(size: usize) -> Self {
        Self { parents: (0..size).collect() }
    }

    /// Makes one set of the two numbers' sets.
    pub fn join(&mut self, a: usize, b: usize) {
        let (a, b) = (self.first(a), self.first(b));
        self.parents[a.max(b)] = a.min(b);
    }

    /// The sets of two or more, each sorted, in the order of their first numbers.
    pub fn sets(&mut self) -> Vec<Vec<usize>> {
        let mut sets = BTreeMap::new();
        for member in 0..self.parents.len() {
            let first = self.first(member);
            if first != member {
                sets.entry(first).or_insert_with(|| vec![first]).push(member);
            }
        }
        sets.into_values().collect()
    }

    fn first(&mut self, mut member: usize) -> usize {
        while self.parents[member] != member {
            self.parents[member] = self.parents[self.parents[member]];
            member = self.parents[member];
        }
        member
    }
}
