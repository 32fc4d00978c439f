//! The ANSI code page, in which Windows compilers read and write text.
