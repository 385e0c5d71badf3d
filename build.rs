//! Links the function at a fixed address, so that a cold start has no pointers to relocate.
//! `docs/performance.md` gives the gain and its price.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let has =
        |setting, value| env::var(setting).is_ok_and(|it| it.split(',').any(|it| it == value));
    // A static link is `-static-pie`, which a later flag does not undo.
    if has("CARGO_CFG_TARGET_OS", "linux")
        && has("CARGO_CFG_TARGET_ENV", "gnu")
        && !has("CARGO_CFG_TARGET_FEATURE", "crt-static")
    {
        println!("cargo::rustc-link-arg-bin=tagwarden-lambda=-no-pie");
    }
}
