//! sccache's distributed compilation, with the scheduler and one build server on loopback.

use std::path::PathBuf;
use std::process::Command;

use super::sccache::Checkout;
use super::servers::{Server, free_port, total};
use crate::support::*;

fn program() -> PathBuf {
    installed("sccache-dist").join("bin/sccache-dist")
}

/// A new key or token, by which the three parties know each other.
fn generate(arguments: &[&str]) -> String {
    let printed = succeed(clean_command(program()).arg("auth").args(arguments));
    printed.trim().to_owned()
}

fn daemon(tree: &Tree, role: &str, settings: &str) -> Command {
    // It mounts overlays, which only the real root may do.
    let mut command = Command::new(program());
    command
        .args([role, "--config"])
        .arg(tree.write(&format!("{role}.toml"), settings))
        .env("SCCACHE_NO_DAEMON", "1");
    command
}

#[test]
#[ignore = "needs root, bubblewrap and `scripts/toolkits.sh sccache-dist`"]
fn another_machine_compiles_and_its_death_costs_no_result() {
    let tree = Tree::new();
    let client_token = generate(&["generate-shared-token"]);
    let key = generate(&["generate-jwt-hs256-key"]);

    let port = free_port();
    let scheduler_url = format!("http://127.0.0.1:{port}");
    let settings = format!(
        "public_addr = '127.0.0.1:{port}'
        client_auth = {{ type = 'token', token = '{client_token}' }}
        server_auth = {{ type = 'jwt_hs256', secret_key = '{key}' }}"
    );
    let _scheduler = Server::on_port(&mut daemon(&tree, "scheduler", &settings), port);

    let settings = format!(
        "dist.scheduler_url = '{scheduler_url}'
        dist.auth = {{ type = 'token', token = '{client_token}' }}"
    );
    let checkout = Checkout::new("fleet", "sccache-dist", &settings);
    let _client = checkout.sccache.start();

    let address = format!("127.0.0.1:{}", free_port());
    let server_token = generate(&[
        "generate-jwt-hs256-server-token",
        &format!("--secret-key={key}"),
        &format!("--server={address}"),
    ]);
    let (toolchains, builds) = (tree.path("toolchains"), tree.path("builds"));
    let settings = format!(
        "public_addr = '{address}'
        scheduler_url = '{scheduler_url}'
        scheduler_auth = {{ type = 'jwt_token', token = '{server_token}' }}
        cache_dir = {toolchains:?}
        builder = {{ type = 'overlay', build_dir = {builds:?}, bwrap_path = '/usr/bin/bwrap' }}"
    );
    let builder = Server::start(&mut daemon(&tree, "server", &settings), || {
        let status = checkout.sccache.ask(&["--dist-status"]);
        status["SchedulerStatus"][1]["num_servers"] == 1
    });

    checkout.run("80;90", 5555);
    let statistics = checkout.sccache.statistics();
    println!("{statistics:#}");
    // cicc and ptxas for two architectures, and cicc for the PTX. Host code may stay here.
    assert!(total(&statistics["dist_compiles"]) >= 5, "{statistics:#}");

    drop(builder);
    checkout.run("80", 6666);
}
