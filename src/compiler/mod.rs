//! What a toolkit's compiler can do and needs: GPU architectures and a host compiler.

pub(crate) mod arch;
mod cmake;
pub(crate) mod host;
pub(crate) mod options;
pub(crate) mod targets;

use crate::error::Result;
use crate::toolkit::Toolkit;
use crate::{catalog, locate, order, process};

impl Toolkit {
    /// The compute capabilities, such as 89, that this toolkit compiles for, in rising order.
    pub fn supported_archs(&self) -> Result<Vec<u32>> {
        let mut listed = Vec::new();
        if self.can_compile() {
            let mut command = self.cx().command(self.binary("nvcc")?.path());
            command
                .arg("--list-gpu-code")
                .env_remove("NVCC_PREPEND_FLAGS")
                .env_remove("NVCC_APPEND_FLAGS");
            let answer = process::ask(command, process::PATIENCE)?.text;
            listed.extend(
                answer
                    .lines()
                    .filter_map(|line| line.trim().strip_prefix("sm_")?.parse::<u32>().ok()),
            );
        }
        // Only nvcc 11.1 and later can be asked.
        if listed.is_empty() {
            listed = targets::known_for(self.version());
        }
        order::sort(&mut listed);
        listed.dedup();
        Ok(listed)
    }

    /// The compute capabilities of this machine's GPUs, in rising order. Empty if there is no driver or no GPU.
    pub fn local_gpus(&self) -> Vec<u32> {
        let cx = self.cx();
        let host = cx.for_host();
        let Ok(driver) =
            catalog::library("cuda").and_then(|library| locate::driver(&host, library))
        else {
            return Vec::new();
        };
        cx.cargo.watch_variable("CUDA_VISIBLE_DEVICES");
        let mut capabilities = self.ask_gpus(driver.path());
        order::sort(&mut capabilities);
        capabilities.dedup();
        capabilities
    }

    #[cfg(any(feature = "kernels", feature = "runtime"))]
    fn ask_gpus(&self, driver: &std::path::Path) -> Vec<u32> {
        let gpus =
            crate::loading::open(driver).and_then(|driver| crate::loading::driver::gpus(&driver));
        gpus.unwrap_or_default()
            .iter()
            .map(|gpu| gpu.capability)
            .collect()
    }

    /// Without the code to load the driver, the helper behind `nvcc -arch=native` does it for us.
    #[cfg(not(any(feature = "kernels", feature = "runtime")))]
    fn ask_gpus(&self, _driver: &std::path::Path) -> Vec<u32> {
        let cx = self.cx();
        let helper = self
            .finder()
            .quietly()
            .custom_binary(&"__nvcc_device_query".into())
            .map(|helper| cx.command(helper.path()));
        let command = helper.unwrap_or_else(|_| {
            let mut command = cx.command("nvidia-smi".as_ref());
            command.args(["--query-gpu=compute_cap", "--format=csv,noheader"]);
            command
        });
        let answer = process::ask(command, process::PATIENCE)
            .ok()
            .filter(|answer| answer.succeeded);
        let numbers = crate::text::numbers(
            &answer
                .map(|answer| answer.text.replace('.', ""))
                .unwrap_or_default(),
        );
        numbers
            .into_iter()
            .filter_map(|number| number.try_into().ok())
            .collect()
    }
}
