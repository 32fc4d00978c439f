//! The commands that reports suggest, in the words of whoever installed the toolkit.

use super::Installation;
use super::layout::Packaging;
use crate::catalog::{Origin, PRODUCTS, Product};
use crate::environment::Context;
use crate::text::shell_word;
use crate::{files, version};

pub(crate) const INSTALL_A_TOOLKIT: &str = "install one, for example in a virtual environment: pip install 'cuda-toolkit[nvcc,cudart,cccl,nvrtc,crt,nvvm]'";

const STATIC_IN_WHEELS: [&str; 4] = ["cudart", "culibos", "nvptxcompiler", "cuxxfilt"];

/// How to make the next build use this installation.
pub(crate) fn select(cx: &Context, installation: &Installation) -> String {
    let variable = super::variables::binding(cx)
        .first()
        .map(|setting| setting.name.clone());
    let variable = variable
        .filter(|name| name.contains(['-']) || name.ends_with(&cx.target.triple.replace('-', "_")));
    let root = shell_word(&installation.root().to_string_lossy());
    format!("set {}={root}", variable.as_deref().unwrap_or("CUDA_PATH"))
}

/// The command that adds products to an installation, or brings them to its release.
pub(crate) fn install(
    cx: &Context,
    into: &Installation,
    products: &[&Product],
    as_static: bool,
) -> String {
    let (major, minor) = into
        .version
        .as_ref()
        .map_or((13, 0), |version| (version.major, version.minor));
    let names = |name: &dyn Fn(&Product) -> String| {
        products
            .iter()
            .map(|p| name(p))
            .collect::<Vec<_>>()
            .join(" ")
    };
    let from_conda = || {
        let packages = names(&|product| match product.package.strip_suffix("-dev") {
            Some(base) if as_static => format!("{base}-static"),
            _ => product.package.to_owned(),
        });
        format!("conda install -c conda-forge {packages} cuda-version={major}.{minor}")
    };
    let has_wheel = |product: &&Product| {
        !product.wheel.is_empty()
            && (!as_static || (major >= 12 && STATIC_IN_WHEELS.contains(&product.name)))
    };
    match into.layout.packaging {
        Packaging::Conda => from_conda(),
        Packaging::Wheels | Packaging::SplitWheels if !products.iter().all(has_wheel) => {
            format!(
                "no wheel has it; use another kind of toolkit, such as: {}",
                from_conda()
            )
        }
        Packaging::Wheels | Packaging::SplitWheels => pip(into, products, major),
        _ if products
            .iter()
            .any(|product| product.origin == Origin::AddOn) =>
        {
            format!(
                "install NVIDIA's {} for CUDA {major}",
                names(&|product| product.name.to_owned())
            )
        }
        Packaging::Distribution => {
            "sudo apt install nvidia-cuda-toolkit nvidia-cuda-dev".to_owned()
        }
        Packaging::Nvidia if cx.target.is_windows() => {
            format!(
                "run the CUDA {major}.{minor} installer again and select {}",
                names(&|p| p.name.to_owned())
            )
        }
        Packaging::Nvidia => format!(
            "sudo apt install {}",
            names(&|p| format!("{}-{major}-{minor}", p.package))
        ),
    }
}

fn pip(into: &Installation, wanted: &[&Product], major: u64) -> String {
    let mut products = wanted.to_vec();
    let mut words = vec!["pip".to_owned(), "install".to_owned()];
    if let Some(folder) = into
        .site()
        .filter(|site| !files::ends_with(site, "*-packages"))
    {
        // In a `--target` folder pip replaces `nvidia` whole, so everything in it must be named again.
        words.extend([
            "--upgrade".to_owned(),
            "--target".to_owned(),
            folder.to_string_lossy().into_owned(),
        ]);
        products.extend(
            PRODUCTS
                .iter()
                .filter(|product| into.package(product).is_some()),
        );
    }
    let release = into
        .version
        .as_ref()
        .map_or_else(|| major.to_string(), version::release);
    let mut extras: Vec<&str> = Vec::new();
    for product in products {
        let requirement = match (product.origin, into.layout.packaging) {
            (Origin::AddOn, _) if matches!(product.wheel, "nvidia-cutlass" | "nvpl-fft") => {
                product.wheel.to_owned()
            }
            (Origin::AddOn, _) => format!("{}-cu{major}", product.wheel),
            (_, Packaging::Wheels) => {
                let extra = if product.name == "cuda" {
                    "cudart"
                } else {
                    product.name
                };
                if !extras.contains(&extra) {
                    extras.push(extra);
                }
                continue;
            }
            _ if product.follows_release() => {
                format!("{}-cu{major}=={release}.*", product.split_wheel)
            }
            _ => format!("{}-cu{major}", product.split_wheel),
        };
        if !words.contains(&requirement) {
            words.push(requirement);
        }
    }
    if !extras.is_empty() {
        words.push(format!("cuda-toolkit[{}]=={release}.*", extras.join(",")));
    }
    words
        .iter()
        .map(|word| shell_word(word))
        .collect::<Vec<_>>()
        .join(" ")
}
