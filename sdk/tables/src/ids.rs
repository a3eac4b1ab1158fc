//! The ids of a table's rows, and finding rows by them.

use std::fmt;
use std::hash::BuildHasher;
use std::ops::Index;
use std::sync::OnceLock;

use hashbrown::{DefaultHashBuilder, HashTable};

/// Each row's id, packed into one string: millions of them take three allocations.
///
/// ```
/// use host_tables::Ids;
///
/// let (ours, theirs) = (Ids::from_iter(["a", "b", "c"]), Ids::from_iter(["c", "x", "a"]));
/// assert_eq!(Vec::from_iter(theirs.rows_in(&ours)), [Some(2), None, Some(0)]);
/// ```
#[derive(Clone, Default)]
pub struct Ids {
    text: String,
    ends: Vec<usize>,
    hasher: DefaultHashBuilder,
    /// The first row of each id, from the first search on.
    first_rows: OnceLock<HashTable<u32>>,
}

impl Ids {
    /// The number of rows.
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    /// The ids in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> {
        (0..self.len()).map(|row| &self[row])
    }

    /// Each id as a string of its own.
    pub fn to_vec(&self) -> Vec<String> {
        self.iter().map(str::to_owned).collect()
    }

    /// The first row with this id.
    pub fn row_of(&self, id: &str) -> Option<usize> {
        let is_it = |row: &u32| &self[*row as usize] == id;
        self.first_rows().find(self.hasher.hash_one(id), is_it).map(|&row| row as usize)
    }

    /// For each of these ids, a row of `other` that has it. Rows in the same order need no search.
    pub fn rows_in(&self, other: &Self) -> impl Iterator<Item = Option<usize>> {
        let mut next = 0;
        self.iter().map(move |id| {
            let row =
                if next < other.len() && &other[next] == id { next } else { other.row_of(id)? };
            next = row + 1;
            Some(row)
        })
    }

    pub(crate) fn has_repeats(&self) -> bool {
        self.first_rows().len() < self.len()
    }

    fn first_rows(&self) -> &HashTable<u32> {
        self.first_rows.get_or_init(|| {
            let hash = |row: &u32| self.hasher.hash_one(&self[*row as usize]);
            let mut rows = HashTable::with_capacity(self.len());
            for (id, row) in self.iter().zip(0..) {
                let is_it = |other: &u32| &self[*other as usize] == id;
                rows.entry(hash(&row), is_it, hash).or_insert(row);
            }
            rows
        })
    }
}

impl Index<usize> for Ids {
    type Output = str;

    #[inline]
    fn index(&self, row: usize) -> &str {
        let start = row.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.text[start..self.ends[row]]
    }
}

impl<T: AsRef<str>> FromIterator<T> for Ids {
    fn from_iter<I: IntoIterator<Item = T>>(ids: I) -> Self {
        let mut all = Self::default();
        for id in ids {
            all.text.push_str(id.as_ref());
            all.ends.push(all.text.len());
        }
        all
    }
}

impl PartialEq for Ids {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text && self.ends == other.ends
    }
}

impl fmt::Debug for Ids {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_list().entries(self.iter()).finish()
    }
}
