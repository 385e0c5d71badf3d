//! The figures in `docs/performance.md`. `benches/run` builds and starts this.

mod cold_start;
mod cost;
mod digest;
#[allow(dead_code, unused_imports, reason = "the benchmarks use only part of the tests' fake")]
#[path = "../tests/fake_aws/mod.rs"]
mod fake_aws;
mod function;
mod goal;
mod memory;
mod quotas;

mod latency;
mod measure;
mod organization;
mod preflight;
mod scaling;
mod stacks;
mod sweep;

use std::process::ExitCode;

const BENCHMARKS: &[(&str, fn())] = &[
    ("cold-start", cold_start::run),
    ("quotas", quotas::run),
    ("latency", latency::run),
    ("memory", memory::run),
    ("sweep-memory", memory::run_sweep),
    ("scaling", scaling::run),
    ("preflight", preflight::run),
    ("sweep", sweep::run),
    ("digest", digest::run),
    ("cost", cost::run),
];

fn main() -> ExitCode {
    let wanted: Vec<_> = std::env::args().skip(1).collect();
    let names: Vec<_> = BENCHMARKS.iter().map(|&(name, _)| name).collect();
    if let Some(unknown) = wanted.iter().find(|name| !names.contains(&name.as_str())) {
        eprintln!("There is no benchmark {unknown}. Choose from: {}.", names.join(", "));
        return ExitCode::from(2);
    }
    for (name, run) in BENCHMARKS {
        if wanted.is_empty() || wanted.iter().any(|it| it == name) {
            println!("\n## {name}\n");
            run();
        }
    }
    ExitCode::SUCCESS
}
