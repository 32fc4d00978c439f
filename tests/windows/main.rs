//! Tests that run Windows programs under Wine.
