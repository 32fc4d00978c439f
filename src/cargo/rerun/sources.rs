//! Reruns for the files of the crate itself, such as kernel sources and their headers.
