//! The C function table between the host and a plugin, and its messages.
