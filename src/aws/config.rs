//! The SDK's configuration: the user's, with limits on how long a call may take.

use std::time::Duration;

use aws_config::environment::EnvironmentVariableCredentialsProvider;
use aws_config::retry::RetryConfig;
use aws_config::stalled_stream_protection::StalledStreamProtectionConfig;
use aws_config::timeout::TimeoutConfig;
use aws_config::{BehaviorVersion, Region, SdkConfig};
use aws_credential_types::provider::ProvideCredentials;

use super::transport::Transport;
use super::{Options, profile};

const DEFAULT_ATTEMPTS: u32 = 5;

pub async fn load(options: Options) -> SdkConfig {
    let attempts = std::env::var("AWS_MAX_ATTEMPTS")
        .ok()
        .and_then(|text| text.parse().ok())
        .filter(|&n| n > 0);
    let retries = RetryConfig::standard()
        .with_max_attempts(attempts.unwrap_or(DEFAULT_ATTEMPTS))
        .with_initial_backoff(Duration::from_millis(200))
        .with_max_backoff(Duration::from_secs(2));
    let mut loader = aws_config::defaults(BehaviorVersion::latest())
        .http_client(Transport::default())
        .retry_config(retries)
        .timeout_config(timeouts())
        // The timeouts cover a reply that stalls midway too.
        .stalled_stream_protection(StalledStreamProtectionConfig::disabled());
    if let Some(region) = options.region {
        loader = loader.region(Region::new(region));
    }
    if let Some(profile) = options.profile {
        return profile::preferring(&profile, loader.profile_name(&profile).load().await).await;
    }
    // The usual chain would choose these too, after setting up every other source.
    let from_environment = EnvironmentVariableCredentialsProvider::new();
    if from_environment.provide_credentials().await.is_ok() {
        loader = loader.credentials_provider(from_environment);
    }
    loader.load().await
}

/// With the SDK's own limits, a stalled connection would hang for minutes, or for good.
pub fn timeouts() -> TimeoutConfig {
    TimeoutConfig::builder()
        .connect_timeout(Duration::from_secs(3))
        // Only some services' clients set one, and each value needs a pool of its own.
        .disable_read_timeout()
        .operation_attempt_timeout(Duration::from_secs(8))
        .operation_timeout(Duration::from_secs(20))
        .build()
}
