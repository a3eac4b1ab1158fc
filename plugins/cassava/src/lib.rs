//! Cassava Leaf Disease Classification.
