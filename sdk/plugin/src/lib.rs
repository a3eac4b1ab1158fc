//! The four traits of a plugin, the training engine and the export macro.
