//! Reads the registers and memory that each kernel uses from what `ptxas` and `nvlink` print.

use std::fmt;

/// What one kernel needs on one architecture.
#[derive(Clone, Debug, Default, PartialEq)]
pub(in crate::kernels) struct KernelUsage {
    /// The mangled name.
    pub name: String,
    /// Such as `sm_80`. `nvlink` gives none when it links for one architecture.
    pub arch: String,
    pub registers: u32,
    pub stack_bytes: u64,
    pub spill_store_bytes: u64,
    pub spill_load_bytes: u64,
    pub shared_bytes: u64,
}

impl fmt::Display for KernelUsage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} {}: {} registers, {} bytes stack, {} bytes spill stores, {} bytes spill loads, \
             {} bytes shared",
            self.name,
            self.arch,
            self.registers,
            self.stack_bytes,
            self.spill_store_bytes,
            self.spill_load_bytes,
            self.shared_bytes
        )
    }
}

impl KernelUsage {
    /// Reads a list such as `Used 6 registers, 16 bytes smem`.
    fn add_figures(&mut self, list: &str) {
        for figure in list.split(", ") {
            let figure = figure
                .trim()
                .trim_start_matches("Used ")
                .trim_start_matches("used ");
            let Some((number, unit)) = figure.split_once(' ') else {
                continue;
            };
            let Ok(number) = number.parse::<u32>() else {
                continue;
            };
            match unit {
                "registers" => self.registers = number,
                "bytes stack frame" | "stack" => self.stack_bytes = number.into(),
                "bytes spill stores" => self.spill_store_bytes = number.into(),
                "bytes spill loads" => self.spill_load_bytes = number.into(),
                "bytes smem" => self.shared_bytes = number.into(),
                _ => {}
            }
        }
    }
}

/// The line without its label, if it is part of the report.
fn reported(line: &str) -> Option<&str> {
    if line.starts_with("ptxas info") || line.starts_with("nvlink info") {
        return line.split_once(": ").map(|(_, rest)| rest);
    }
    line.ends_with("bytes spill loads")
        .then_some(line)
        .filter(|line| line.starts_with(' '))
}

/// Splits a compiler's output into its other messages and the figures of each kernel.
pub(in crate::kernels) fn parse(log: &str) -> (String, Vec<KernelUsage>) {
    let mut messages = Vec::new();
    let mut kernels: Vec<KernelUsage> = Vec::new();
    // ptxas also describes the functions that a kernel calls.
    let mut is_about_kernel = false;
    for line in log.lines() {
        let Some(text) = reported(line) else {
            messages.push(line);
            continue;
        };
        let (text, target) = text.split_once(" (target: ").unwrap_or((text, ""));
        let quoted: Vec<&str> = text.split('\'').collect();
        let mut start = |name: &str, arch: &str| {
            let (name, arch) = (name.to_owned(), arch.to_owned());
            kernels.push(KernelUsage {
                name,
                arch,
                ..KernelUsage::default()
            });
            is_about_kernel = true;
        };
        match quoted[..] {
            ["Compiling entry function ", name, _, arch, ..] => start(name, arch),
            ["Function properties for ", name, ..] => start(name, target.trim_end_matches(')')),
            _ => {
                let Some(kernel) = kernels.last_mut() else {
                    continue;
                };
                if let Some(function) = text.strip_prefix("Function properties for ") {
                    is_about_kernel = function == kernel.name;
                } else if is_about_kernel {
                    kernel.add_figures(text);
                }
            }
        }
    }
    (messages.join("\n"), kernels)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_are_taken_out_of_the_messages() {
        let log = "k.cu(1): warning: unused
ptxas info    : 0 bytes gmem
ptxas info    : Compiling entry function 'f' for 'sm_80'
ptxas info    : Function properties for f
    8 bytes stack frame, 4 bytes spill stores, 12 bytes spill loads
ptxas info    : Used 24 registers, used 1 barriers, 16 bytes smem, 360 bytes cmem[0]
ptxas info    : Function properties for callee
    99 bytes stack frame, 99 bytes spill stores, 99 bytes spill loads
nvlink info    : Function properties for 'g': (target: sm_90)
nvlink info    : used 6 registers, 32 stack, 64 bytes smem, 0 bytes lmem (target: sm_90)";
        let (messages, kernels) = parse(log);
        assert_eq!(messages, "k.cu(1): warning: unused");
        let lines: Vec<String> = kernels.iter().map(ToString::to_string).collect();
        assert_eq!(
            lines,
            [
                "f sm_80: 24 registers, 8 bytes stack, 4 bytes spill stores, 12 bytes spill \
                 loads, 16 bytes shared",
                "g sm_90: 6 registers, 32 bytes stack, 0 bytes spill stores, 0 bytes spill \
                 loads, 64 bytes shared",
            ]
        );
    }
}
