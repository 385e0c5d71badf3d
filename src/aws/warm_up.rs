//! What the SDK does once in a process, begun before the first call needs it.

use std::thread;

use aws_config::SdkConfig;

use super::transport;

pub fn start(config: &SdkConfig) {
    in_background(load_partitions);
    if !config.endpoint_url().is_some_and(|url| url.starts_with("http://")) {
        in_background(transport::load_certificates);
    }
}

/// If no thread can be had, the first call that needs the work does it.
fn in_background(work: fn()) {
    thread::Builder::new().spawn(work).ok();
}

/// Each service parses its own table of partitions. These are the ones that most events need.
fn load_partitions() {
    aws_sdk_cloudformation::config::endpoint::DefaultResolver::new();
    aws_sdk_dynamodb::config::endpoint::DefaultResolver::new();
    aws_sdk_iam::config::endpoint::DefaultResolver::new();
    aws_sdk_resourcegroupstagging::config::endpoint::DefaultResolver::new();
    aws_sdk_sns::config::endpoint::DefaultResolver::new();
}
