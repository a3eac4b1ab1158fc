//! Bengali.AI Handwritten Grapheme Classification.
