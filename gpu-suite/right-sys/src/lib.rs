//! One of two crates that each run a device link with `cudadevrt`.

// SAFETY: the declaration is that of tree.cu, and the function takes any number.
unsafe extern "C" {
    /// The nodes of a tree with three children to a node, or a negated status.
    pub safe fn right_count_nodes(depth: i32) -> i32;
}
