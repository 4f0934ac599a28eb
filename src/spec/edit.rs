//! Changing a value in a file's text, and nothing around it.
